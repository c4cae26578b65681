select
    acct_id, acct_no, seg_cd, opn_dt, cls_dt, pay_mth, ebill
from {{ source('cis', 'acct') }}
