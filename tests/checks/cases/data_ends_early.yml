fail:
- question: Invoices in 2024
  sql: >-
    select count(*) as n from invoices where issued_on >= '2024-01-01' and issued_on < '2025-01-01'
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
  message: invoices.issued_on ends on 2024-01-20, before the end of the period asked for.
- question: Invoices in 2024
  sql: >-
    with i as (select year(issued_on) as y from invoices) select count(*) as n from i where y
    = 2024
- question: Recent invoices
  sql: select count(*) as n from invoices where issued_on >= current_date - interval '30 days'
  engines: [duckdb, postgres]
- question: Invoices since 25 January 2024
  sql: select count(*) as n from invoices where issued_on >= '2024-01-25'
pass:
- question: Invoices in 2023
  sql: select count(*) as n from invoices where year(issued_on) = 2023
- question: Invoices in January 2024
  sql: select count(*) as n from invoices where year(issued_on) = 2024 and month(issued_on) =
    1
- question: Invoices since 2024 began
  sql: select count(*) as n from invoices where issued_on >= '2024-01-01'
- question: Invoices dated far ahead
  sql: select count(*) as n from invoices where issued_on > '2999-01-01'
- question: Invoices in 2024
  sql: >-
    select count(*) as n, max(issued_on) as last_day from invoices where year(issued_on) = 2024
- sql: select count(*) as n from invoices where issued_on between '2024-01-01' and '2024-12-31'
  question: Were there any invoices in 2024?
- question: Invoices per day in 2024
  sql: select date_trunc('day', issued_on) as d, count(*) as n from invoices where year(issued_on)
    = 2024 group by 1
