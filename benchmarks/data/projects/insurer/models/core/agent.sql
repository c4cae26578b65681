select * from {{ source('raw', 'agent') }}
