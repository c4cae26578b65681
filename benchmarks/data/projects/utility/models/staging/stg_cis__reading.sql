select
    rdg_id, mtr_id, rdg_dt, idx, rdg_typ, ld_ts
from {{ source('cis', 'rdg') }}
