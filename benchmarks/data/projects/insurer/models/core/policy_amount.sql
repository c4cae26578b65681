select * from {{ source('raw', 'policy_amount') }}
