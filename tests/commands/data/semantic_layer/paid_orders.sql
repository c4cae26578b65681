select distinct order_id from {{ ref('raw_payments') }}
