fail:
- question: How many different statuses are there?
  sql: select count(status) as n from orders
  engines: [duckdb, postgres]
  figures: n is 3 as written, and 2 when corrected.
- question: How many customers are there in all?
  sql: select count(referrer_id) as n from customers
  figures: n is 2 as written, and 3 when corrected.
- question: How many customers have ordered?
  sql: select count(*) as n from orders
  figures: n is 3 as written, and 2 when corrected.
- question: How many minutes were spent?
  sql: select count(minutes) as n from visits where deleted_at is null
  figures: n is 2 as written, and 105 when corrected.
- question: How many customers have ordered? Count each customer once.
  sql: select count(customer_id) as n from orders
- question: Which orders were paid by both card and cash?
  sql: select order_id from payments where method in ('card', 'cash') group by 1 having count(*)
    >= 2
  engines:
  - duckdb
  - postgres
pass:
- question: How many customers were referred?
  sql: select count(referrer_id) as n from customers
  probed: false
- question: How many customer orders are there?
  sql: select count(customer_id) as n from orders
- question: How many customers are there?
  sql: select count(name) as n from customers
  probed: true
- question: How many customers came to the till, counting each purchase?
  sql: select count(customer_id) as n from orders
- question: Which orders had two or more card or cash payments?
  sql: select order_id from payments where method in ('card', 'cash') group by 1 having count(*)
    >= 2
- question: Who has both a completed and a refunded order?
  sql: select customer_id from orders where status in ('completed', 'refunded') group by 1 having
    count(*) >= 2
- question: Orders with two or more payments, counting both card and cash
  sql: select order_id from payments where method in ('card', 'cash') group by 1 having count(*)
    >= 2
