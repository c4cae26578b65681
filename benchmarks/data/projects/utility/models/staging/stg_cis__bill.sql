select
    bill_id, acct_id, bill_dt, due_dt, sts, tot_amt
from {{ source('cis', 'bill') }}
