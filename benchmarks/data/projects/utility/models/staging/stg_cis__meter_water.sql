select
    mtr_id, dia_mm, loc_cd
from {{ source('cis', 'mtr_w') }}
