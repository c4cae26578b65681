select
    p.payment_id,
    p.acct_id as account_id,
    p.bill_id,
    p.payment_date,
    p.amt as amount,
    p.tndr,
    case p.sts when 'C' then 'cleared' when 'R' then 'returned' end as status
from {{ ref('stg_cis__payment') }} p
where p.acct_id is null or p.acct_id in (select account_id from {{ ref('dim_accounts') }})
