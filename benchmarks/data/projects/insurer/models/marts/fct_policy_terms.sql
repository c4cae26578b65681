with prem as (
    select policy_id,
        sum(case when amount_type_code in ('WP', 'EN') then policy_amount
                 when amount_type_code = 'RP' then -policy_amount else 0 end) as written_premium
    from {{ ref('policy_amount') }}
    group by 1
)
select
    p.policy_id, p.policy_number, p.effective_date, p.expiration_date, p.status_code, p.channel,
    p.prior_policy_id is not null as is_renewal,
    pr.product_name,
    case pr.lob_code when 'PA' then 'Personal Auto' when 'HO' then 'Homeowners'
        when 'CP' then 'Commercial Property' when 'GL' then 'General Liability' end as line_of_business,
    g.state_code as risk_state,
    prem.written_premium
from {{ ref('stg_policies') }} p
join {{ ref('product') }} pr on pr.product_id = p.product_id
join {{ ref('geographic_location') }} g on g.location_id = p.location_id
left join prem on prem.policy_id = p.policy_id
