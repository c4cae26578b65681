select 2 as region_id
