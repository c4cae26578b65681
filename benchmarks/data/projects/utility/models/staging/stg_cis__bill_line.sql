select
    bill_id, ln_no, sa_id, ln_typ, amt
from {{ source('cis', 'bill_ln') }}
