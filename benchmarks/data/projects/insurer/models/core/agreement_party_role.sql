select * from {{ source('raw', 'agreement_party_role') }}
