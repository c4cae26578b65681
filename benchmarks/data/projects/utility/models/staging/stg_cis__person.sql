select
    pty_id, fnm as first_name, snm as surname, dob, psr_cd
from {{ source('cis', 'pty_per') }}
