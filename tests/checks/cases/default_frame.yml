fail:
- sql: select id, 1.0 * amount / sum(amount) over (partition by customer_id order by id) as share
    from orders
  message: sum(amount) takes the rows only up to the current one.
  engines:
  - duckdb
  - postgres
  - sqlite
pass:
- sql: select id, last_value(plan ignore nulls) over (order by id) as plan from members
- question: Each order's share of the running total
  sql: select id, amount / sum(amount) over (order by id) as share from orders
- sql: select id, sum(amount) over (order by id) / sum(amount) over () as share from orders
- sql: select id, last_value(customer_id) over (partition by customer_id order by id) as c from
    orders
