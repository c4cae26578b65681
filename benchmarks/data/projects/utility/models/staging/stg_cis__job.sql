select
    job_id, prem_id, job_typ, rsd_dt, cmp_dt, sts, visits, dur, cmpl_id
from {{ source('cis', 'job') }}
