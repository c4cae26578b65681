fail:
- sql: select id, sum(amount) over (order by ordered_at) as so_far from orders
  question: A running total of the amount for each customer
  engines:
  - duckdb
  - postgres
  - sqlite
- question: How far is each change from that account's previous one?
  sql: select account_id, balance_change - lag(balance_change) over (order by balance_date, account_id)
    as step from balances
  engines:
  - duckdb
  - postgres
- question: List all the items that share the smallest quantity
  sql: select id from (select id, row_number() over (order by quantity) as place from order_items)
    as t where place = 1
  engines:
  - duckdb
  - postgres
- question: 'Exactly one item of each order: its smallest'
  sql: select id from (select id, rank() over (partition by order_id order by quantity) as place
    from order_items) as t where place = 1
  engines:
  - duckdb
  - postgres
- question: Within each customer, the percent of orders in each status
  sql: select customer_id, status, 100.0 * count(*) / sum(count(*)) over () as pct from orders
    group by 1, 2
  engines:
  - duckdb
  - postgres
- question: Account 1's mean change over each day and the one before
  sql: select avg(balance_change) over (order by balance_date rows 2 preceding) as mean from
    balances where account_id = 1
- question: The change in fee from invoice to invoice since February 2023, the first against
    January
  sql: select id, fee - lag(fee) over (order by issued_on) as step from invoices where issued_on
    >= '2023-02-01'
  engines:
  - duckdb
  - postgres
pass:
- sql: select id, sum(amount) over (partition by customer_id order by ordered_at) as so_far from orders
  question: A running total of the amount for each customer
- sql: select id, sum(amount) over (order by ordered_at) as so_far from orders
  question: A running total of the amount, for each order
- question: How far is each change from that account's previous one?
  sql: select account_id, balance_change - lag(balance_change) over (partition by account_id order
    by balance_date, account_id) as step from balances
  probed: false
- question: How far is each change from the previous one in the ledger?
  sql: select account_id, balance_change - lag(balance_change) over (order by balance_date, account_id)
    as step from balances
- question: List all the items that share the smallest quantity
  sql: select id from (select id, rank() over (order by quantity) as place from order_items) as
    t where place = 1
- question: The smallest item of each order, keeping ties
  sql: select id from (select id, rank() over (partition by order_id order by quantity) as place
    from order_items) as t where place = 1
- question: One row per item, with its rank by quantity
  sql: select id, rank() over (order by quantity) as place from order_items
  probed: false
- question: Each customer and status as a percent of orders
  sql: select customer_id, status, 100.0 * count(*) / sum(count(*)) over () as pct from orders
    group by 1, 2
- question: For each account balance, the step from the line above
  sql: select account_id, balance_change - lag(balance_change) over (order by balance_date, account_id)
    as step from balances
- question: One row per item among the two smallest quantities
  sql: select id from order_items qualify dense_rank() over (order by quantity) <= 2
- question: Account 1's mean change over each day and the one before
  sql: select avg(balance_change) over (order by balance_date rows 1 preceding) as mean from
    balances where account_id = 1
- question: Account 1's mean change over each day and the two before
  sql: select avg(balance_change) over (order by balance_date rows 2 preceding) as mean from
    balances where account_id = 1
- question: The change in fee from invoice to invoice since February 2023, the first against
    January
  sql: select id, fee - lag(fee) over (order by issued_on) as step from invoices qualify issued_on
    >= '2023-02-01'
- question: The change in fee from invoice to invoice after January 2023
  sql: select id, fee - lag(fee) over (order by issued_on) as step from invoices where issued_on
    >= '2023-02-01'
- question: The change in fee from invoice to invoice, the first against 2022
  sql: select id, fee - lag(fee) over (order by issued_on) as step from invoices where issued_on
    >= '2023-01-01'
