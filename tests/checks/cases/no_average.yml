fail:
- question: Average amount
  sql: select sum(amount) from orders
- question: Customers with an average amount over 20
  sql: select customer_id from orders where amount > 20
pass:
- question: Average amount
  sql: select sum(amount) / count(*) from orders
- question: Products with an average price over 3
  sql: select title from products where price > 3
