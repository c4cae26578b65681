select
    cmpl_id as complaint_id,
    acct_id as account_id,
    rcv_dt as received_date,
    cls_dt as closed_date,
    date_diff('day', rcv_dt, cls_dt) as days_to_close,
    cat_cd,
    chnl,
    outc,
    gw_amt,
    own_emp
from {{ ref('stg_cis__complaint') }}
where dup_of is null  -- same complaint logged twice
