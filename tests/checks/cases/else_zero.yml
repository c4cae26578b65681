fail:
- sql: select count(case when status = 'refunded' then 1 else 0 end) as n from orders
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
  level: error
- sql: select count(status = 'refunded') as n from orders
  engines: [duckdb, postgres]
  figures: n is 3 as written, and 1 when corrected.
- sql: select count(if(amount > 20, id, 0)) over () as n from orders
- sql: >-
    select count(distinct case when amount > 20 then customer_id else 0 end) as n from orders
- sql: >-
    with f as (select case when amount > 20 then 1 else 0 end as big from orders union all select
    0 from payments) select count(big) as n from f
  engines: [duckdb, postgres]
  figures: n is 7 as written, and 2 when corrected.
- sql: select avg(case when status = 'completed' then amount else 0 end) as mean from orders
  level: doubt
- sql: select count(case when amount > 20 then 'yes' else 'no' end) as n from orders
- sql: select avg(case when status = 'refunded' then amount else 0 end) from orders
  question: Average amount of a refunded order
- sql: select avg(case when status = 'refunded' then 1.0 end) as rate from orders
  engines:
  - duckdb
  - postgres
  level: error
- question: Mean minutes of a lesson, where it was recorded
  sql: select avg(coalesce(minutes, 0)) as mean from lessons
  engines:
  - duckdb
  - postgres
  level: doubt
pass:
- sql: select sum(case when amount > 20 then 1 else 0 end) as n from orders
  probed: false
- sql: select avg(case when amount > 20 then 1 else 0 end) as n from orders
  probed: false
- sql: select count(case when amount > 20 then 1 else null end) as n from orders
  probed: false
- sql: select count(case when amount > 1 then 1 else 0 end) as n from orders
  probed: true
- question: Mean amount, with refunds as zero
  sql: select avg(case when status = 'completed' then amount else 0 end) as mean from orders
- sql: >-
    select count(distinct case when amount > 20 then 'big' else 'small' end) as n from orders
- sql: select customer_id from orders group by 1 having count(distinct case when amount > 20 then
    1 else 0 end) = 2
- sql: select avg(case when status = 'refunded' then 1 when status = 'completed' then 0 end) as
    rate from orders
- question: Mean minutes of a lesson
  sql: select avg(coalesce(minutes, 0)) as mean from lessons
- question: Mean minutes where recorded, and zero elsewhere
  sql: select avg(coalesce(minutes, 0)) as mean from lessons
