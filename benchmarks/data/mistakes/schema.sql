-- An invented construction-machine hire firm, extracted on 2025-06-13. Written by a language model.
-- Deterministic: pick(i, salt, n) is a fixed number from 0 to n - 1.
create temp macro pick(i, salt, n) as ('0x' || substr(md5(salt || ':' || i::varchar), 1, 7))::integer % n;

create table depots as
select * from (values (1, 'Hamburg', 'DE', 'EUR'), (2, 'Köln', 'DE', 'EUR'), (3, 'Utrecht', 'NL', 'EUR'),
  (4, 'Leeds', 'GB', 'GBP'), (5, 'Bristol', 'GB', 'GBP'), (6, 'Malmö', 'SE', 'SEK'), (7, 'Eindhoven', 'NL', 'EUR')
) t(depot_id, depot_name, country, currency);

create table fx_rates as
select * from (values ('EUR', 1.000), ('GBP', 1.170), ('SEK', 0.088)) t(currency, eur_rate);

create table staff as
select i::integer as staff_id, 'Employee ' || i as staff_name, (1 + (i - 1) % 6)::integer as depot_id,
  case when i <= 6 then 'manager' when i <= 14 then 'operator' when i <= 21 then 'mechanic' else 'sales' end as job,
  case when i > 6 then (1 + (i - 1) % 6)::integer end as manager_id
from range(1, 28) t(i);

create table clients as
select i::integer as client_id, 'Contractor ' || i as client_name,
  ['small', 'small', 'mid_market', 'enterprise'][1 + pick(i, 'seg', 4)] as segment,
  ['housing', 'roads', 'utilities', 'events', null][1 + pick(i, 'sec', 5)] as sector,
  ['DE', 'DE', 'NL', 'GB', 'GB', 'SE'][1 + pick(i, 'cty', 6)] as country,
  case when pick(i, 'am', 4) > 0 then 22 + pick(i, 'am2', 5) end as account_manager_id,
  case when i > 12 and pick(i, 'ref', 3) = 0 then 1 + pick(i, 'ref2', 12) end as referred_by,
  date '2021-01-01' + pick(i, 'su', 720) as signed_up_on,
  i % 17 = 0 as is_test,
  case when i % 13 = 0 then timestamp '2025-06-12 18:00:00' end as deleted_at
from range(1, 121) t(i);

create table machines as
select i::integer as machine_id,
  ['Excavator', 'Scissor Lift', 'Generator', 'Telehandler', 'Roller'][1 + pick(i, 'cat', 5)] as category,
  1 + pick(i, 'dep', 6) as depot_id,
  ([80, 450, 900, 1200, 3500, 12000][1 + pick(i, 'kg', 6)] + i)::varchar as weight_kg,
  (1 + pick(i, 'bay', 24))::varchar as bay_no,
  lpad((i * 137)::varchar, 6, '0') as asset_no,
  (5000 + 2500 * pick(i, 'cost', 20))::decimal(12, 2) as purchase_cost_eur
from range(1, 91) t(i);

create table machine_rates_snapshot as
select machine_id, (80 + 10 * pick(machine_id, 'rate', 25) + 15 * v)::decimal(10, 2) as day_rate_eur,
  ['A', 'B', 'C'][1 + v] as condition_grade,
  timestamp '2023-01-01' + to_days((v * (300 + machine_id))::integer) as dbt_valid_from,
  case when v < pick(machine_id, 'ver', 3) then timestamp '2023-01-01' + to_days(((v + 1) * (300 + machine_id))::integer) end as dbt_valid_to
from machines, range(3) t(v) where v <= pick(machine_id, 'ver', 3) order by 1, 4;

create table hires as
select i::integer as hire_id, c.client_id, m.machine_id, d.depot_id,
  case when pick(i, 'op', 5) < 2 then 7 + pick(i, 'op2', 8) end as operator_id,
  timestamp '2023-01-01 07:00:00' + to_days(((i - 1) * 894 // 1500)::integer) + to_minutes(pick(i, 'min', 660)) as booked_at,
  [1, 2, 3, 5, 7, 10, 14, 21, 28][1 + pick(i, 'days', 9)] as hire_days,
  case when pick(i, 'st', 8) = 0 then 'cancelled' when i > 1440 and pick(i, 'st', 8) < 4 then 'reserved'
    when i > 1440 then 'on_hire' else 'returned' end as status,
  ['phone', 'phone', 'web', 'web', 'counter', 'broker'][1 + pick(i, 'ch', 6)] as channel,
  ['SPRING10', 'TRADE15', 'WELCOME', null, null, null][1 + pick(i, 'promo', 6)] as promo_code,
  d.currency,
  (hire_days * (9000 + 3000 * pick(i, 'amt', 8)) * case when d.currency = 'SEK' then 11 else 1 end)::bigint as amount_cents,
  c.is_test or i % 97 = 0 as is_test,
  coalesce(c.deleted_at, case when i % 29 = 0 then booked_at + interval 2 hour end) as deleted_at
from range(1, 1501) t(i)
join clients c on c.client_id = 1 + pick(i, 'cl', 100)
join machines m on m.machine_id = 1 + pick(i, 'ma', 84)
join depots d on d.depot_id = m.depot_id order by 1;

create table payments as
select (row_number() over (order by hire_id, k))::integer as payment_id, hire_id,
  booked_at::date + (k * 7)::integer as paid_on,
  ['card', 'bank_transfer', 'direct_debit'][1 + pick(hire_id * 4 + k, 'me', 3)] as method,
  currency, amount_cents // (1 + pick(hire_id, 'n', 3)) as amount_cents
from hires, range(3) t(k)
where k <= pick(hire_id, 'n', 3) and pick(hire_id, 'unpaid', 12) > 0 and status in ('returned', 'on_hire')
  and deleted_at is null and not is_test and booked_at::date + (k * 7)::integer <= date '2025-06-12' order by 1;

create table inspections as
select (row_number() over (order by hire_id, k))::integer as inspection_id, hire_id,
  case when pick(hire_id * 4 + k, 'who', 5) > 0 then 15 + pick(hire_id * 4 + k, 'who2', 7) end as inspector_id,
  booked_at + to_days(k::integer) + interval 1 hour as inspected_at,
  ['pass', 'pass', 'pass', 'advisory', 'fail'][1 + pick(hire_id * 4 + k, 'res', 5)] as result,
  10 + 5 * pick(hire_id * 4 + k, 'mins', 9) as minutes
from hires, range(3) t(k)
where k < pick(hire_id, 'ni', 4) and status in ('returned', 'on_hire') and deleted_at is null and not is_test
  and booked_at::date + k::integer <= date '2025-06-12' order by 1;

create table repairs as
select i::integer as repair_id, 1 + pick(i, 'rm', 70) as machine_id,
  case when pick(i, 'mech', 4) > 0 then 15 + pick(i, 'mech2', 7) end as mechanic_id,
  date '2023-01-01' + ((i - 1) * 851 // 400)::integer as repaired_on,
  ['hydraulics', 'engine', 'electrical', 'tyres', null][1 + pick(i, 'f', 5)] as fault,
  1 + pick(i, 'lh', 12) as labour_hours, (100 + 50 * pick(i, 'rc', 30))::decimal(10, 2) as cost_eur,
  pick(i, 'w', 5) = 0 as is_warranty, (800 + i)::varchar as job_no
from range(1, 401) t(i)
where strftime(date '2023-01-01' + ((i - 1) * 851 // 400)::integer, '%Y-%m') not in ('2023-08', '2024-02', '2024-03', '2024-09');

create table depot_balances as
select depot_id, date '2024-01-01' + k::integer as balance_date,
  (20000 + 4000 * depot_id + 25 * k + pick(depot_id * 1000 + k, 'cash', 3000))::decimal(12, 2) as cash_balance_eur,
  2000 + 300 * depot_id + pick(depot_id * 1000 + k, 'fuel', 900) as fuel_stock_litres,
  40 + pick(depot_id * 1000 + k, 'out', 200) as fuel_issued_litres
from depots, range(445) t(k) where depot_id <= 6 order by 1, 2;

create table depot_funnel as
select depot_id, (date '2023-01-01' + to_months(k::integer))::date as month_start,
  10 + pick(depot_id * 100 + k, 'q', 90) as quotes, 2 + pick(depot_id * 100 + k, 'wn', 8) as wins,
  round(wins / quotes, 4) as win_rate
from depots, range(29) t(k) where depot_id <= 6 and not (depot_id = 6 and k in (6, 12, 13, 18)) order by 1, 2;

drop macro pick;
