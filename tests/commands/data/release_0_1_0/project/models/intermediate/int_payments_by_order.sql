-- an order may be paid in parts
with payments as (
    select
        payment_id,
        order_id,
        amount_cents
    from {{ ref('stg_payments') }}
)

select order_id, count(payment_id) as parts, sum(amount_cents) as cents
from payments group by order_id
