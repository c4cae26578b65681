fail:
- question: Which customers spent over 5 on an order?
  sql: select c.name from customers c join orders o on o.customer_id = c.id where o.amount > 5
  message: The result lists some of customers more than once.
pass:
- question: The customer of each order
  sql: select customer_id from orders
- question: List the orders' customers
  sql: select customer_id from orders
- question: The customers' cities
  sql: select city from customers
- question: Which customers spent over 20 at once?
  sql: select customer_id from orders where amount > 20
