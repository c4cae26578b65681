select * from {{ source('raw', 'geographic_location') }}
