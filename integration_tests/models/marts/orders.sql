select
    orders.order_id,
    orders.customer_id,
    orders.status,
    orders.channel,
    orders.ordered_at,
    totals.order_total
from {{ ref('stg_orders') }} as orders
left join {{ ref('int_order_totals') }} as totals on orders.order_id = totals.order_id
