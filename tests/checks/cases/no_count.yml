fail:
- question: How many customers are there?
  sql: select id, name from customers
pass:
- question: How many units are in item 3?
  sql: select quantity from order_items where id = 3
