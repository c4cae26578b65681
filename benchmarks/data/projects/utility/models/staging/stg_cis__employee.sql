select
    emp_id, emp_nm, team, mgr_id, depot_rgn
from {{ source('cis', 'emp') }}
