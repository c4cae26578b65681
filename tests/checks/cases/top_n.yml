fail:
- question: Top 2 orders
  sql: select id from orders limit 2
- question: Top two orders
  sql: select id from orders order by amount desc limit 1
- question: The 2 largest orders
  sql: select id from orders order by amount desc
- question: Les deux plus grosses commandes
  sql: select id from orders order by amount desc limit 1
  understood:
    order: [amount desc]
    limit: 2
pass:
- question: Top 2 orders
  sql: select id from orders order by amount desc limit 2
- question: Top 10 orders
  sql: select id from orders order by amount desc
- question: Top 2% of orders
  sql: select id from orders
- question: Top 2
  sql: select id from orders qualify rank() over (order by amount desc) <= 2
