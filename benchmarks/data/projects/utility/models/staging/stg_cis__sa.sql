select
    sa_id, acct_id, prem_id, svc_cd, st_dt, end_dt
from {{ source('cis', 'sa') }}
