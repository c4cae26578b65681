select
    trf_cd, trf_nm as tariff_name, svc_cd, trf_typ, unit_rt, stg_chg, grn_flg = 'Y' as is_green
from {{ source('cis', 'trf') }}
