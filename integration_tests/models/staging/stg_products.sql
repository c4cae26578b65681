-- depends_on: {{ ref('raw_products') }}
select
    id as product_id,
    name as product_name,
    category,
    price_cents * 0.01 as price
from {{ source('raw', 'products') }}
