select
    a.acct_id as account_id,
    a.acct_no as account_number,
    case a.seg_cd when 'D' then 'Domestic' when 'S' then 'SME' when 'I' then 'I&C' end as segment,
    n.party_name as holder_name,
    a.opn_dt as opened_date,
    nullif(a.cls_dt, date '9999-12-31') as closed_date,
    a.cls_dt = date '9999-12-31' as is_open,
    a.pay_mth
from {{ ref('stg_cis__account') }} a
left join {{ ref('stg_cis__acct_party') }} ap on ap.acct_id = a.acct_id and ap.role_cd = 'AH'
left join {{ ref('int_party_names') }} n on n.pty_id = ap.pty_id
where a.seg_cd <> 'X'  -- IT's test accounts, never to be reported
