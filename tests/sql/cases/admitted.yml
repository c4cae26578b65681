# One text a line, under the dialects that must admit it.
all: |
  select 'drop table' as note, updated_at from orders
  select 'k;1' as v;
  (select 1) union all (select 2)
  select id from orders order by id desc limit 3 -- top
  select 1; -- done
  select /* it's {{ fine }} */ cast(amount as decimal(10, 2)) from ORDERS
  with a (x) as (select 1), b as (select x from a) select x from b join (select 1) t (y) on (x = y)
  with recursive n as (select 1 as i union all select i + 1 from n where i < 3) select * from n
  select rank() over (partition by (status) order by amount) from orders where not (id in (1, 2))
  select case when (id > 1) then (1) else (2) end from orders where exists (select 1 from customers)
  select coalesce((select max(id) from customers), 0), round((select 1), 2)
  select * from int_pay
duckdb: |
  from orders select id
  select * exclude (note) replace (amount + 1 as amount) from orders qualify row_number() over () = 1
  select note.lower().trim(), {'a': {'b': 1}}, [x + 1 for x in [1]], 7 // 2 from orders
  select list_transform([1], x -> x + 1), columns('a.*'), count(*) filter (where id > 1) from orders
  select * from range(3) r (i), generate_series(1, 2), unnest([1]) u (x), (values (1)) v (y)
  pivot orders on status using sum(amount)
  select * from orders pivot (sum(amount) for status in ('a')) using sample reservoir (3 rows)
  select * from orders o asof join customers c on o.id >= c.id
  select current_date - interval (3) day, date_diff('day', updated_at, today()) from orders
  select extract(year from updated_at), trim(both 'x' from note), substring(note from 2) from orders
duckdb postgres: |
  select $$it's$$, $t$a$$b$t$, E'a\'b', 'a\', note like '%\_%' escape '\' from orders
  select distinct on (status) status, percentile_cont(0.5) within group (order by amount) from orders
  select status from orders group by grouping sets ((status), ()), rollup (id)
  select id = any (array[1]), note::varchar(3), now() at time zone 'UTC' from orders
postgres: |
  select age(updated_at), date_part('year', updated_at), to_char(updated_at, 'YYYY') from orders
  select pg_catalog.lower(note), '{{1,2},{3,4}}'::int[], note::jsonb ->> 'a' from orders
  select g.g, d.day, e.key from generate_series(1, 2) g, generate_series(1, 2) d (day), jsonb_each('{}') e
  select u.x, u.n from unnest(array[1]) with ordinality as u (x, n)
  select * from orders o, lateral (select o.id) l, lateral regexp_split_to_table(o.note, ',') w
snowflake: |
  select ratio_to_report(amount) over (), iff(id > 1, 'a\'b', $$c'd$$), div0(1, 2) from orders // note
  select f.value:a.b::string from orders, lateral flatten(input => parse_json(note)) f
  select seq4() from table(generator(rowcount => 3))
  select s.value from orders, table(split_to_table(note, ',')) s
  select $1 from values (1), (2)
  select "OrderID", "ORDER", dateadd(day, -1, current_date()) from orders sample (3 rows)
  select 1 from dual
bigquery: |
  select tag from orders, unnest(tags) as tag with offset
  select tag from orders o, o.tags as tag
  select (select count(*) from o.tags) from orders o
  select safe.parse_date('%Y', note), net.host(note), tags[safe_offset(0)], billing.city from orders
  select r'\d+', "a'b", '''c'd''', b'e', struct(1 as a), array<int64>[1] # note
  select * except (note), date_trunc(updated_at, week(monday)) from orders
  select array(select as struct id from orders), safe_cast('1' as int64)
sqlite: |
  select strftime('%Y', updated_at), [note], `status`, x'00' from orders where status = "paid"
  with n as (select 1 i union all select i + 1 from n) select * from n, json_each('[1]')
mysql: |
  select date_format(updated_at, '%Y'), group_concat(note separator ',') from `orders` limit 1, 2
tsql: |
  select top (3) [note], datepart(year, getdate()) from orders
  select datediff_big(second, getdate(), getdate()), datetimefromparts(2024, 1, 1, 0, 0, 0, 0), square(2)
  select switchoffset(sysdatetimeoffset(), '+01:00'), quotename(note), datalength(note) from orders
redshift: |
  select date_part_year(updated_at), getdate(), json_extract_array_element_text(note, 0) from orders
  select approximate count(distinct id), strtol(note, 16), date_cmp(current_date, current_date) from orders
trino: |
  select format_datetime(now(), 'yyyy'), try(1 / 0), approx_percentile(id, 0.5), yow(current_date) from orders
  select transform(sequence(1, 3), x -> x + 1), cast(row(1) as row(a bigint)), at_timezone(now(), 'UTC')
athena: |
  select parse_datetime(note, 'yyyy'), url_extract_host(note), map_agg(id, note) from orders
spark: |
  select timestampdiff(day, updated_at, now()), make_dt_interval(1), try_sum(id), pmod(id, 2) from orders
  select tag from orders lateral view explode(split(note, ',')) tags as tag
databricks: |
  select h3_longlatash3(1, 2, 3), try_to_number(note, '9'), unix_date(current_date()) from orders
clickhouse: |
  select toStartOfInterval(updated_at, interval 1 hour), uniqExactIf(id, id > 1), sumArrayIf([1], true) from orders
  select quantile(0.9)(id), JSONExtractString(note, 'a'), cast(id as Nullable(Decimal64(2))) from orders
