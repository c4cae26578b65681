with policies as (select * from {{ ref('policy') }})

select year(policies.effective_date) as policy_year, count(*) as claims
from {{ ref('claim') }} as claim
join policies on policies.policy_identifier = claim.covered_by
group by 1
