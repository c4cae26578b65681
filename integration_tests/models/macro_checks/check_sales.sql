select 1 as sale_id, 'north' as region, 'paid' as status, 10.25 as amount
union all select 2, 'north', 'void', 5.00
union all select 3, 'south', 'paid', 0.10
union all select 4, null, 'paid', 0.20
union all select 5, null, 'void', null
