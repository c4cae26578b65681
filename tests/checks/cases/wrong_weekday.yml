fail:
- question: Invoices issued at the weekend
  sql: select count(*) as n from invoices where extract(dow from issued_on) in (5, 6)
  engines: [duckdb, postgres]
  level: doubt
- question: Orders due on a Sunday
  sql: select count(*) as n from orders where dayofweek(due_on) = 7
  level: error
pass:
- question: Orders due on a Sunday
  sql: select count(*) as n from orders where isodow(due_on) = 7
- question: Orders due from Monday to Friday
  sql: select count(*) as n from orders where dayofweek(due_on) in (1, 2, 3, 4, 5)
