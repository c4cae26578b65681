-- depends_on: {{ ref('raw_order_items') }}
select
    id as order_item_id,
    order_id,
    product_id,
    quantity,
    unit_price_cents * 0.01 as unit_price
from {{ source('raw', 'order_items') }}
