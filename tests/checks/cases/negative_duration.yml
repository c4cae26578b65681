fail:
- question: Average days to pay
  sql: with t as (select cast(ordered_at as date) - due_on as days from orders) select avg(days)
    as mean from t
  engines:
  - duckdb
  - postgres
- question: Days to pay each order
  sql: select id, date_diff('day', due_on, ordered_at) as days from orders
pass:
- question: Each order's day relative to its due date
  sql: select id, cast(ordered_at as date) - due_on as days from orders
- question: Days from each order to the start of its lease
  sql: select o.id, l.start_date - cast(o.ordered_at as date) as days from orders o join leases
    l on l.id = o.id
  engines:
  - duckdb
  - postgres
- question: Days to pay each order
  sql: select id, date_diff('day', ordered_at, due_on) as days from orders where id > 0
