select
    sa_id, trf_cd, eff_fr, eff_to
from {{ source('cis', 'sa_trf_h') }}
