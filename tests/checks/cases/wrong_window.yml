fail:
- sql: select id, sum(amount) over (order by ordered_at) as so_far from orders
  question: A running total of the amount for each customer
  engines:
  - duckdb
  - postgres
  - sqlite
pass:
- sql: select id, sum(amount) over (partition by customer_id order by ordered_at) as so_far from orders
  question: A running total of the amount for each customer
- sql: select id, sum(amount) over (order by ordered_at) as so_far from orders
  question: A running total of the amount, for each order
