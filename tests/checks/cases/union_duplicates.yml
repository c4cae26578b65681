fail:
- sql: >-
    with money as (select paid from payments union select amount from orders) select sum(paid)
    as total from money
  figures: total is 80 as written, and 150 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select count(*) as n from (select order_id from payments union select order_id from shipments)
    as events
  question: How many payments and shipments are there together?
- sql: select order_id, paid from payments union select id, amount from orders
  question: List the payments and the orders with their amounts
- sql: >-
    select order_id, count(*) from (select order_id, 'paid' as kind from payments union select
    order_id, 'sent' from shipments) as t group by 1
  question: Count the events, payments plus shipments, for each order
- sql: >-
    select count(*) from (select order_id from payments where method = 'card' union select
    order_id from payments where method = 'cash') as t
  question: How many card and cash payments are there?
- sql: select k, count(*) as n from (select order_id as k from payments union select order_id from
    shipments) as t group by k
  question: Activity, counting each payment and each shipment
pass:
- sql: >-
    select count(*) from (select order_id from payments union select order_id from shipments)
    as t
  question: How many orders have a payment or a shipment?
- sql: >-
    select sum(amount) from (select id, amount from orders where amount > 20 union select
    id, amount from orders where customer_id = 1) as t
  probed: false
- sql: select name from customers union select title from products
  question: List the names of customers and products
- sql: select sum(paid) from (select paid from payments union select amount from orders) as
    t
  question: Add up the distinct amounts
- sql: >-
    select sum(amount) from (select amount from orders union select price from products) as
    t
  probed: true
- sql: select order_id, paid from payments union select id, amount from orders
  probed: false
