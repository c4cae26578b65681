-- for the collections team; closed accounts go to the debt agency, so are left out
with b as (select account_id, sum(gross_amount) as billed from {{ ref('fct_bills') }} group by 1),
p as (select account_id, sum(amount) as paid from {{ ref('fct_payments') }} where status = 'cleared' group by 1)
select
    a.account_id,
    a.account_number,
    coalesce(b.billed, 0) - coalesce(p.paid, 0) as balance
from {{ ref('dim_accounts') }} a
left join b using (account_id)
left join p using (account_id)
where a.is_open
