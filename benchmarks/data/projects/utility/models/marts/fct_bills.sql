with vat as (
    select bill_id, sum(amt) as amt from {{ ref('stg_cis__bill_line') }} where ln_typ = 'VAT' group by 1
)
select
    b.bill_id,
    b.acct_id as account_id,
    b.bill_dt as bill_date,
    b.due_dt as due_date,
    cast(b.tot_amt / 100.0 as decimal(12, 2)) as gross_amount,
    cast(coalesce(vat.amt, 0) / 100.0 as decimal(12, 2)) as vat_amount,
    cast((b.tot_amt - coalesce(vat.amt, 0)) / 100.0 as decimal(12, 2)) as net_amount
from {{ ref('stg_cis__bill') }} b
join {{ ref('dim_accounts') }} a on a.account_id = b.acct_id
left join vat on vat.bill_id = b.bill_id
where b.sts = 'I'  -- X = cancelled and rebilled, D = draft; neither is a real charge
