select sum(o.order_total) as total from {{ ref('orders') }} as o join {{ ref('order_items') }} as i on i.order_id = o.order_id
