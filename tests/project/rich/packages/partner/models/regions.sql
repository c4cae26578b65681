{{ config(alias='partner_regions') }} select 1 as region_id
