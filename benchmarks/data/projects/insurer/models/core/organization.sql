select * from {{ source('raw', 'organization') }}
