-- depends_on: {{ ref('raw_orders') }}
select
    id as order_id,
    customer_id,
    status,
    channel,
    ordered_at
from {{ source('raw', 'orders') }}
