fail:
- question: Revenue in 2024
  sql: select sum(amount) from orders
- question: 2022 revenue
  sql: select id from invoices where year(issued_on) = 2023
- question: Customers in 'Oslo'
  sql: select name from customers
- question: Customers in 'Oslo' with ids
  sql: select name from customers where id > 1
- question: Count refunded orders
  sql: select count(*) as refunded from orders
- question: Combien de commandes remboursées ?
  sql: select count(*) as n from orders
  understood:
    filters: [status]
  subject: status
- question: Combien de commandes en janvier ?
  sql: select count(*) as n from orders
  understood:
    period: ['2024-01-01', '2024-01-31']
  subject: period
- sql: select year(issued_on) as y, count(*) as n from invoices group by 1
  question: Invoices in 2023
- question: Invoices of 2023
  sql: select count(*) as n from invoices
  engines:
  - duckdb
  - postgres
- question: Count the orders, not including refunded ones
  sql: select count(*) as n from orders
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
- question: Combien de commandes ?
  sql: select count(*) as n from orders
  understood:
    filters: [statut]
- sql: select sum(fee) as fees from invoices where month(issued_on) = 6
  question: Fees in June 2023
- sql: select year(issued_on) as y, count(*) as n from invoices where fee < 7 group by 1
  question: Invoices with a fee under 7 in 2023
- question: Invoices by month from January 2023 to December 2024
  sql: select date_trunc('month', issued_on) as m, count(*) as n from invoices group by 1
  engines:
  - duckdb
  - postgres
- question: Invoices over 2023-2024
  sql: select count(*) as n from invoices
  engines:
  - duckdb
  - postgres
- question: Count the orders, refunded ones too
  sql: select count(*) as n from orders
- question: How many orders are there, whether completed or refunded?
  sql: select count(*) as n from orders
