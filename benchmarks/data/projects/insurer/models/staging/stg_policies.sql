select
    policy_id, policy_number, product_id, location_id, effective_date, expiration_date, status_code, prior_policy_id,
    case channel_code when 'IA' then 'Independent agent' when 'DW' then 'Web' when 'CC' then 'Call center' end as channel
from {{ ref('policy') }}
where policy_number not like 'ZZ-%'  -- QA policies keyed into prod, not real business
