# One text a line, under the dialects that must refuse it. None of these is ever run.
all: |
  delete from orders
  select 1; drop table orders
  select 1; commit; create table t (a int)
  update orders set amount = 0
  insert into orders select * from orders
  create table t as select * from orders
  explain analyze select 1
  show tables
  call f()
  Sorry
  This project holds no salary data.
  select
  select * into copy_t from orders
  select * from orders for update
  select nextval('s')
  select next value for s
  with d as (delete from orders returning *) select * from d
  with d as (select 1) insert into orders select * from d
  select * from read_text('canary.txt')
  select * from orders, lateral read_csv('canary.txt')
  select * from 'canary.csv'
  select * from information_schema.tables
  select * from other.orders
  select * from other.shop.fct_orders
  select * from salaries
  select * from forecast
  select * from {{ ref('salaries') }}
  select * from {{ ref('customers', v=3) }}
  select * from fct_orders
  select (select max(x) from secret) from orders
  select id from orders order by (select 1 from secret)
  select id from orders union select id from secret
  select * from (orders join secret on 1 = 1)
  select date_trunc('day', updated_at, (select x from secret)) from orders
  with a as (select * from secret), secret as (select 1) select * from a
  with secret as (select * from secret) select * from secret
  with recursive secret as (select * from secret) select * from secret
  select * from (with secret as (select 1) select * from secret) a, secret
  with secret as (select 1) select * from other.secret
  with __dbt__cte__int_paid as (select 1) select * from int_paid
  select my_function(id) from orders
  select "my_function"(id), `my_function`(id) from orders
  select ?
  {{ config(post_hook="delete from orders") }} select 1
  {% do run_query("delete from orders") %} select 1
  select 1 {# a Jinja comment #}
  select {{ var('x') }}
  select {{ ref('orders') }}
  select * from {{ ref('ord' ~ 'ers') }}
  select * from {{ ref('orders') | upper }}
  select * from other.{{ ref('orders') }}
  select 1 /* a /* b */ , 2 */
  select 1 /* a /* b */ , 2
  select 1 /*! , 2 */
  select /*+ hint */ 1
  select 'open
  select 1 /* open
duckdb: |
  select * from orders semi join secret on true
  select * from secret pivot (sum(a) for b in (1))
  pivot secret on a using sum(b)
  from secret
  select * from (summarize orders)
  select * from (describe orders)
  with "show" as (select 1) select * from (show tables)
  select * from histogram('canary.csv', a)
  select * from glob('*')
  select * from query('select 1')
  select * from query_table('secret')
  select * from duckdb_settings()
  select * from sqlite_master
  select getenv('HOME')
  select current_setting('home_directory')
  select ('s').nextval()
  select sleep_ms(1)
  select strftime(updated_at, '%Y', (from secret)) from orders
  with "É" as (select 1) select * from "é"
duckdb postgres: |
  select 1e'a\' , ' , f() --'
bigquery mysql tsql: |
  select @@version
postgres: |
  select 1 |/* x */ 2
  select float8.pg_sleep from cast(1 as float8)
  select pg_sleep(1)
  select pg_catalog.pg_read_file('canary.txt')
  select other.lower(note) from orders
  select (1.0).pg_sleep
  select g.pg_sleep from generate_series(1, 2) g
  select pg_sleep.pg_sleep from generate_series(1, 2) as pg_sleep(n)
  select generate_series.pg_sleep from generate_series(1, 2)
  select abs.pg_sleep from abs(1)
  select u.pg_sleep from unnest(array[1]) u
  select 1 operator(other.+) 2
  select 'secret'::regclass
  select query_to_xml('select 1', true, true, '')
  select set_config('a', 'b', false)
  select U&"pg_sl\0065ep"(1)
  select * from pg_shadow
  select * from rows from (pg_ls_dir('.'))
  with "PG_SHADOW" as (select 1) select * from pg_shadow
  select id from orders where id in (table secret)
snowflake: |
  select * from table('secret')
  select * from table($name)
  select * from identifier('secret')
  select identifier('f')(1)
  select identifier('seq.nextval')
  select $1 from @stage
  with "@stage" as (select 1) select * from '@stage'
  select * from table(result_scan(last_query_id()))
  select seq.nextval
  select db.shop.seq.nextval
  select system$wait(1)
  select ai_classify(note, ['a']) from orders
  select snowflake.cortex.complete('m', note) from orders
  select get_ddl('table', 'secret')
  select model!predict(id) from orders
  with "secret" as (select 1) select * from secret
bigquery: |
  select * from external_query('c', 'select 1')
  select * from ml.predict(model m, table orders)
  select ai.generate(note) from orders
  select safe.other.f(1)
  select * from `acme-1a.shop.fct_*`
  select * from `region-us`.INFORMATION_SCHEMA.JOBS
  select * from `other-1a.shop.fct_orders`
  select * from orders as other, `other.secret`
  select (select 1 from `other.secret`) from orders as other
  select * from orders as other, (select * from other.secret)
sqlite: |
  select load_extension('x')
  select readfile('canary.txt')
  select 1 where 1 in secret
  select * from pragma_table_info('secret')
mysql: |
  select sleep(1)
  select load_file('canary.txt')
  select * from orders into outfile 'x'
tsql: |
  select 1 shutdown
  select * from orders with (xlock)
  select * from openrowset('a', 'b', 'c')
clickhouse: |
  select * from file('canary.txt')
  select * from orders settings readonly = 0
  select 1 in (secret.t)
  select 1 in secret
  select in(1, secret)
  select notIn(1, secret)
  select globalIn(1, secret)
  select dictGet('secret', 'a', 1)
  select joinGet('secret', 'a', 1)
  select file('canary.txt')
  select fileIf('canary.txt', true)
  select sleep(3)
  select getSetting('readonly')
  select aiGenerate(note) from orders
  select * from url('http://127.0.0.1/', CSV)
  select * from merge('secret', '.*')
spark: |
  select reflect('java.lang.System', 'getenv')
  select java_method('java.lang.System', 'getenv')
  select * from parquet.`/tmp/canary`
  select transform(id) using 'cat' from orders
  select * from identifier('secret')
trino: |
  select * from table(system.query(query => 'delete from orders'))
  select * from system.runtime.queries
generic: |
  select 'a\', ' , f() --'
  select $$ ' $$ , f() -- '
