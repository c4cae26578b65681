fail:
- question: Which orders don't contain jam?
  sql: >-
    select distinct o.id from orders o join order_items i on i.order_id = o.id join products
    p on p.id = i.product_id where p.title <> 'Jam'
  message: >-
    The test of products.title goes row by row, so the answer keeps 2 that also have a row
    it drops.
  engines: all
- question: Who never had a refund?
  sql: select customer_id from orders where status <> 'refunded'
  message: >-
    The test of orders.status goes row by row, so the answer keeps 1 that also have a row
    it drops.
  engines: all
- sql: select name from customers where id in (select customer_id from orders where status is distinct
    from 'refunded')
  question: Who never had a refund?
- question: Which customers had no refund?
  sql: select distinct c.name from customers c left join orders o on o.customer_id = c.id where
    o.status <> 'refunded' or o.status is null
- question: Which customers never became a member?
  sql: select c.id from customers c left join members m on m.id = c.id where m.sponsor_id is null
  message: members.sponsor_id is also NULL in rows that have a match, so those are kept too.
- question: Which customers with at least one order didn't have a refund?
  sql: select distinct customer_id from orders where status <> 'refunded'
pass:
- question: Which orders contain something other than jam?
  sql: >-
    select distinct o.id from orders o join order_items i on i.order_id = o.id join products
    p on p.id = i.product_id where p.title <> 'Jam'
  engines: all
- question: Orders never refunded
  sql: select id from orders where status <> 'refunded'
  engines: all
- question: Which customers have no sponsor?
  sql: select c.id from customers c left join members m on m.id = c.id where m.sponsor_id is null
- question: Who never bought?
  sql: select c.id from customers c left join orders o on o.customer_id = c.id where o.status
    is null
- question: Which customers have at least one order that did not end in a refund?
  sql: select distinct customer_id from orders where status <> 'refunded'
- question: Who has an order that they didn't send back?
  sql: select distinct customer_id from orders where status <> 'refunded'
- question: Who didn't ask for the money back, at least once?
  sql: select distinct customer_id from orders where status <> 'refunded'
