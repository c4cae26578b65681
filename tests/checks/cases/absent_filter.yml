fail:
- question: Revenue in 2024
  sql: select sum(amount) from orders
- question: 2023 revenue
  sql: select id from orders where year(due_on) = 2024
- question: Customers in 'Oslo'
  sql: select name from customers
- question: Customers in 'Oslo' with ids
  sql: select name from customers where id > 1
- question: Count refunded orders
  sql: select count(*) as refunded from orders
pass:
- question: Orders after 2023
  sql: select id from orders where year(due_on) >= 2024
- question: Who are our "top performers"?
  sql: select name from customers
- question: Customers' names as 'who'
  sql: select name from customers
- question: Refunded orders
  sql: select status, count(*) from orders group by 1
- question: How many orders were placed?
  sql: select count(*) from orders
