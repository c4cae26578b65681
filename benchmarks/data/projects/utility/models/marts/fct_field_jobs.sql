select
    j.job_id,
    j.prem_id,
    j.cmpl_id as complaint_id,
    c.descr as job_type,
    j.rsd_dt as raised_date,
    j.cmp_dt as completed_date,
    case j.sts when 'C' then 'completed' when 'X' then 'cancelled' when 'N' then 'no access' else 'open' end as status,
    j.visits,
    j.dur / 60.0 as hours_on_site
from {{ ref('stg_cis__job') }} j
left join {{ ref('stg_cis__codes') }} c on c.dom = 'JOB' and c.cd = j.job_typ
