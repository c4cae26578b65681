fail:
- question: Average amount
  sql: select sum(amount) from orders
pass:
- question: Average amount
  sql: select sum(amount) / count(*) from orders
