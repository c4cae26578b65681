fail:
- question: List the customers
  sql: select c.name from customers c join orders o on o.customer_id = c.id
  message: 'Nothing is read from orders, yet the join repeats rows: 2 are listed as 3.'
  engines: all
pass:
- question: List the customer of each order
  sql: select c.name from customers c join orders o on o.customer_id = c.id
  engines: all
- question: List the big spenders
  sql: >-
    select c.name from customers c join orders o on o.customer_id = c.id where o.amount >
    5
  engines: all
- question: Each customer's name, once for every purchase
  sql: select c.name from customers c join orders o on o.customer_id = c.id
