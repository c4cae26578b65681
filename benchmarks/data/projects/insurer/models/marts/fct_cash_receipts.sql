select payment_ref, policy_number, paid_on, method, cast(amount / 100.0 as decimal(14, 2)) as amount_usd
from {{ ref('stg_billing_payments') }}
where status = 'settled'
qualify row_number() over (partition by payment_ref order by _loaded_at desc) = 1
