select
    order_item_id,
    order_id,
    product_id,
    quantity,
    round(quantity * unit_price, 2) as line_total
from {{ ref('stg_order_items') }}
