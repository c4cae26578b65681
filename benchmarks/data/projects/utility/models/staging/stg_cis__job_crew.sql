select
    job_id, emp_id, role_cd
from {{ source('cis', 'job_emp') }}
