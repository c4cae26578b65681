with orders as (
    select customer_id
    from {{ ref('orders') }}
)

select customer_id, count(*) as orders from orders group by 1
