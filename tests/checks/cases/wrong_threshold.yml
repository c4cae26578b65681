fail:
- question: Customers with more than 1 order
  sql: select customer_id from orders group by 1 having count(*) >= 1
  engines: [duckdb, postgres]
- question: Orders of no more than €25
  sql: select id from orders where amount < 25
- question: Who spent more than 30 in total?
  sql: select customer_id from orders where amount > 30 group by 1
  engines: [duckdb, postgres]
  figures: It gives 1 row as written, and 2 when corrected.
- question: Which invoices are for at least €20?
  sql: select id from invoices where currency = 'EUR' and amount_cents > 2000
  engines:
  - duckdb
  - postgres
pass:
- question: Orders of at least 25
  sql: select id from orders where amount > 24
  probed: false
- question: Orders of 20 or more
  sql: select id from orders where amount > 20
  probed: true
- question: Who spent more than 30 in total?
  sql: select customer_id from orders group by 1 having sum(amount) > 30
- question: Which invoices are for more than €20?
  sql: select id from invoices where currency = 'EUR' and amount_cents > 2000
