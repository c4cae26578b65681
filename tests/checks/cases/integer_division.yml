fail:
- sql: select status, sum(amount) / count(*) / 3 as x from orders group by 1
  engines:
  - postgres
  - sqlite
- sql: select sum(amount / 3) as x from orders
  engines:
  - postgres
  - sqlite
- sql: select id from orders where amount / 20 > 1
  engines:
  - postgres
  - sqlite
- sql: select sum(amount) / count(*) as mean from orders where id < 3
  figures: mean is 17 as written, and 17.5 when corrected.
  engines:
  - postgres
  - sqlite
- sql: select sum(quantity) // count(*) as mean from order_items
- question: Total hours of lessons
  sql: select sum(minutes // 60) as hours from lessons
pass:
- sql: select amount / 3 from orders
  probed: false
- sql: select status, sum(amount) / count(*) / 3 as x from orders group by 1
  engines:
  - duckdb
  - snowflake
  - bigquery
- sql: select sum(amount / 3) as x from orders
  engines:
  - duckdb
  - snowflake
  - bigquery
- sql: select id from orders where amount / 20 > 1
  engines:
  - duckdb
  - snowflake
  - bigquery
- sql: select amount / 5 as x from orders
  engines: all
- sql: select amount * 1.0 / 3 as x from orders
  engines: all
- sql: select amount / 20 * 20 as x from orders
  engines: all
- sql: select amount / 20 as band, count(*) as n from orders group by 1
  engines: all
- sql: select amount // 7 as weeks from orders
  probed: false
- question: Total whole hours of lessons
  sql: select sum(minutes // 60) as hours from lessons
