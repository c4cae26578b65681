select
    channel,
    count(*) as completed_orders
from {{ ref('orders') }}
where status = 'completed'
group by channel
order by completed_orders desc
