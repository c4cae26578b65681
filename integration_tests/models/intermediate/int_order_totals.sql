select
    order_id,
    round(sum(quantity * unit_price), 2) as order_total
from {{ ref('stg_order_items') }}
group by order_id
