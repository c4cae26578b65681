select
    pty_id, org_nm, sector, emp_cnt
from {{ source('cis', 'pty_org') }}
