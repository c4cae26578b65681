select
    acct_id, pty_id, role_cd
from {{ source('cis', 'acct_pty') }}
