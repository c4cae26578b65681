with amounts as (
    select
        a.claim_id,
        sum(case when lp.claim_amount_id is not null then a.claim_amount else 0 end) as paid_loss,
        sum(case when ep.claim_amount_id is not null then a.claim_amount else 0 end) as paid_expense,
        sum(case when rc.claim_amount_id is not null then a.claim_amount else 0 end) as recovered,
        -- each reserve row restates the outstanding balance, so take the last one
        arg_max(a.claim_amount, a.event_date) filter (where lr.claim_amount_id is not null) as case_reserve
    from {{ ref('claim_amount') }} a
    left join {{ ref('loss_payment') }} lp on lp.claim_amount_id = a.claim_amount_id
    left join {{ ref('expense_payment') }} ep on ep.claim_amount_id = a.claim_amount_id
    left join {{ ref('loss_reserve') }} lr on lr.claim_amount_id = a.claim_amount_id
    left join {{ ref('recovery') }} rc on rc.claim_amount_id = a.claim_amount_id
    group by 1
)
select *, paid_loss + case_reserve - recovered as incurred_loss from amounts
