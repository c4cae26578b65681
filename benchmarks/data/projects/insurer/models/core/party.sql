select * from {{ source('raw', 'party') }}
