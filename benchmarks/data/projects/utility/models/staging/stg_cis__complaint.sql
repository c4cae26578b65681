select
    cmpl_id, acct_id, rcv_dt, cls_dt, cat_cd, chnl, outc, gw_amt, own_emp, dup_of
from {{ source('cis', 'cmpl') }}
