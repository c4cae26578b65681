select
    rgn_cd, rgn_nm as region_name
from {{ source('cis', 'rgn') }}
