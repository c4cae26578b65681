select
    p.pty_id,
    p.pty_typ,
    coalesce(o.org_nm, i.first_name || ' ' || i.surname) as party_name
from {{ ref('stg_cis__party') }} p
left join {{ ref('stg_cis__person') }} i on i.pty_id = p.pty_id
left join {{ ref('stg_cis__organisation') }} o on o.pty_id = p.pty_id
where p.mrg_to_id is null
