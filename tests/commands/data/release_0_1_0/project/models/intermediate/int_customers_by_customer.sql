with customers as (
    select
        customer_id,
        country
    from {{ ref('stg_customers') }}
)

select customer_id as id, max(country) as country from customers group by customer_id
