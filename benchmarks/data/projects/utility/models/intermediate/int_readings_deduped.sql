-- CIS resends a reading when it is corrected; only the last load for a meter and day is real
select rdg_id, mtr_id, rdg_dt, idx, rdg_typ
from {{ ref('stg_cis__reading') }}
qualify row_number() over (partition by mtr_id, rdg_dt order by ld_ts desc) = 1
