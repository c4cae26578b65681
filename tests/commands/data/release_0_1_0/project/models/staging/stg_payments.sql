-- depends_on: {{ ref('raw_payments') }}
with source as (
    select * from {{ source('raw', 'payments') }}
)

select
    id as payment_id,
    order_id,
    method,
    amount_cents,
    paid_date
from source
