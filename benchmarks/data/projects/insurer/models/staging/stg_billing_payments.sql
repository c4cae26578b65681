-- straight copy; the loader sometimes re-sends a row the next day
select payment_ref, policy_no as policy_number, paid_on, amt as amount, method, status, _loaded_at
from {{ source('raw', 'billing_payments') }}
