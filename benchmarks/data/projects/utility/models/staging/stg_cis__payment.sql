select
    pymt_id as payment_id, acct_id, bill_id, pymt_dt as payment_date, amt, tndr, sts
from {{ source('cis', 'pymt') }}
