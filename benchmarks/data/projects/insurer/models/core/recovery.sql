select * from {{ source('raw', 'recovery') }}
