with adv as (
    select *, idx - lag(idx) over (partition by mtr_id order by rdg_dt) as advance
    from {{ ref('int_readings_deduped') }}
)
select
    adv.rdg_id,
    adv.mtr_id,
    m.prem_id,
    m.svc_cd,
    adv.rdg_dt as read_date,
    adv.rdg_typ = 'E' as is_estimated,
    case m.svc_cd
        when 'G' then advance * case when g.uom = 'I' then 2.83 else 1 end * 11.2  -- imperial meters count 100s of cubic feet; 11.2 kWh per m3
        else advance
    end as qty  -- kWh, but m3 for water
from adv
join {{ ref('stg_cis__meter') }} m on m.mtr_id = adv.mtr_id
left join {{ ref('stg_cis__meter_gas') }} g on g.mtr_id = adv.mtr_id
where advance is not null
