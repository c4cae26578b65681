fail:
- sql: >-
    select count(*) as n from orders where status = 'completed' or status = 'refunded' and
    amount > 20
  subject: orders.amount
  figures: n is 3 as written, and 2 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select id from orders where amount > 20 and id = 3 or id = 2 or id = 1
- sql: select count(*) from visits where deleted_at is null and minutes > 50 or member_id
    = 1
- sql: select id from orders where amount > 20 and status = 'refunded' or customer_id = 1
  question: Orders over 20 that are either refunded or from customer 1
- question: Orders over 20 that are completed or refunded
  sql: select id from orders where status = 'completed' or status = 'refunded' and amount > 20
pass:
- sql: >-
    select id from orders where (amount > 20 and status = 'refunded') or status = 'completed'
- sql: >-
    select id from orders where customer_id = 1 and amount > 20 or amount > 30 and customer_id
    = 2
  probed: false
- sql: select id from orders where amount < 20 or amount > 30 and amount < 50
  probed: false
- sql: select id from orders where status = 'completed' or status = 'refunded' and amount
    > 20
  question: All completed orders, plus refunded ones over 20
- sql: select id from orders where amount > 20 and customer_id = 1 or id = 1
  probed: false
- sql: select id from orders where amount > 5 and id = 1 or id = 2
  probed: true
- sql: select id from orders where amount < 20 or status = 'refunded' and customer_id = 2
  question: Orders under 20 and the refunded ones of customer 2
- question: Orders that are either completed (big or not) or refunded and over 20
  sql: select id from orders where status = 'completed' or status = 'refunded' and amount > 20
- question: Completed orders and the refunded ones over 20
  sql: select id from orders where status = 'completed' or status = 'refunded' and amount > 20
