select * from {{ source('raw', 'claim_amount') }}
