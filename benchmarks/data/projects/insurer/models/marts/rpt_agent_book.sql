-- for the sales dashboard: in-force book by the agent who services it now
select a.agent_id, a.agent_code, n.party_name as agent_name, a.commission_rate / 10000.0 as commission_pct,
    count(*) as policies, sum(t.written_premium) as premium
from {{ ref('agent') }} a
join {{ ref('party') }} n on n.party_id = a.agent_id
join {{ ref('agreement_party_role') }} r
    on r.party_id = a.agent_id and r.party_role_code = 'AG' and r.expiration_date = date '9999-12-31'
join {{ ref('fct_policy_terms') }} t on t.policy_id = r.agreement_id
where t.status_code = 'IF'
group by 1, 2, 3, 4
