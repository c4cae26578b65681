fail:
- sql: select customer_id, max(ordered_at) as latest, min(amount) as amount from orders group by 1
  question: Each customer's last order and its amount
  engines:
  - duckdb
  - postgres
pass:
- sql: select customer_id, max(ordered_at) as latest, max(amount) as amount from orders group by 1
  question: Each customer's last order and its amount
