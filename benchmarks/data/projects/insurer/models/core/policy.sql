select * from {{ source('raw', 'policy') }}
