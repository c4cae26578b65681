select * from {{ source('raw', 'policy_status_history') }}
