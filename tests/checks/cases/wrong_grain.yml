fail:
- question: Quel est le total ?
  sql: select status, sum(amount) as total from orders group by 1
  understood:
    grain: []
  subject: one row
- question: Total par client
  sql: select customer_id, amount from orders
  understood:
    grain: [customer_id]
  subject: customer_id
pass:
- question: Total par client
  sql: select customer_id, amount from orders
  understood:
    grain: [client]
- question: Total par statut
  sql: select status, sum(amount) as total from orders group by rollup (status)
  understood:
    grain: []
