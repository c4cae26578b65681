select * from {{ source('raw', 'claim') }}
