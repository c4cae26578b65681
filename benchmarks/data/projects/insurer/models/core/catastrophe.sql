select * from {{ source('raw', 'catastrophe') }}
