select
    mtr_id, uom
from {{ source('cis', 'mtr_g') }}
