fail:
- question: Median amount by status
  sql: select status, avg(amount) as middle from orders group by 1
pass:
- question: Mean and median amount
  sql: >-
    select avg(amount) as mean, percentile_cont(0.5) within group (order by amount) as middle
    from orders
