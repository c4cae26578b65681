with orders as (
    select
        order_id,
        customer_id,
        status
    from {{ ref('stg_orders') }}
),

customers_by_customer as (
    select
        id,
        country
    from {{ ref('int_customers_by_customer') }}
),

paid as (
    select
        order_id,
        parts,
        cents
    from {{ ref('int_payments_by_order') }}
)
select o.status, c.country, sum(paid.cents) as cents, max(paid.parts) as max_parts
from orders as o
join paid on paid.order_id = o.order_id
join customers_by_customer c on c.id = o.customer_id
group by 1, 2
