select
    prem_id, addr1, town, rgn_cd, prem_typ, beds
from {{ source('cis', 'prem') }}
