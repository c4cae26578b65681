select c.country, sum(o.order_total) as revenue from {{ ref('orders') }} o join {{ ref('customers') }} c on c.customer_id = o.customer_id where o.status = 'completed' group by 1
