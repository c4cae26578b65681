select
    pty_id, pty_typ, email, mrg_to_id
from {{ source('cis', 'pty') }}
