select * from {{ source('raw', 'claim_party_role') }}
