select
    mtr_id, gen_cd, phs
from {{ source('cis', 'mtr_e') }}
