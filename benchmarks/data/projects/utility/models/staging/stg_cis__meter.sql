select
    mtr_id, ser_no, prem_id, svc_cd, mfr, inst_dt, rmv_dt
from {{ source('cis', 'mtr') }}
