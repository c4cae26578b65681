select
    dom, cd, descr
from {{ source('cis', 'cd_lkp') }}
