fail:
  - question: What are the takings?
    sql: select sum(amount) from orders where status <> 'lost'
    subject: takings
    engines: [duckdb, postgres]
  - question: What are the takings of each customer?
    sql: with o as (select * from orders) select customer_id, sum(amount) as takings from o group by 1
pass:
  - question: What are the takings of each customer?
    sql: |
      select customer_id, sum(case when status = 'completed' then amount else 0 end)
      from orders group by 1
