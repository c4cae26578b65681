select
    c.claim_id, c.claim_number, d.policy_id, d.coverage_id,
    nullif(c.catastrophe_id, 0) as catastrophe_id,
    coalesce(c.catastrophe_id, 0) > 0 as is_cat,
    c.occurrence_date as loss_date,
    c.claim_open_date as reported_date,
    nullif(c.claim_close_date, date '9999-12-31') as closed_date,
    c.claim_status_code, c.cause_of_loss,
    f.paid_loss, f.paid_expense, f.recovered, f.case_reserve, f.incurred_loss
from {{ ref('claim') }} c
join {{ ref('policy_coverage_detail') }} d on d.policy_coverage_detail_id = c.policy_coverage_detail_id
left join {{ ref('int_claim_financials') }} f on f.claim_id = c.claim_id
where c.claim_status_code <> 'V'
