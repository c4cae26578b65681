fail:
- question: Which year had the fewest invoices?
  sql: select date_trunc('year', issued_on) as y, count(*) as n from invoices group by 1
  engines: [duckdb, postgres, snowflake]
  figures: It gives 2 rows as written, and 1 when corrected.
- question: Is billing growing?
  sql: select strftime('%Y', issued_on) as y, count(*) as n from invoices group by 1
  engines: [sqlite]
- question: Invoices in an average year
  sql: >-
    select avg(n) as n from (select date_trunc('year', issued_on) as y, count(*) as n from invoices
    group by 1) t
  engines: [duckdb, postgres]
- sql: select date_trunc('year', issued_on) as y, count(*) as n from invoices group by 1 order by
    n limit 1
  question: The year in which we invoiced least
- sql: select count_if(issued_on >= '2024-01-01') as later, count_if(issued_on between '2023-01-01'
    and '2023-12-31') as earlier from invoices
  question: Is this year behind the last?
pass:
- question: Invoices by year
  sql: select date_trunc('year', issued_on) as y, count(*) as n from invoices group by 1
- question: Compare the years so far
  sql: select date_trunc('year', issued_on) as y, count(*) as n from invoices group by 1
- question: Compare each year's January
  sql: >-
    select date_trunc('year', issued_on) as y, count(*) as n from invoices where month(issued_on)
    = 1 group by 1
- sql: select count_if(issued_on >= '2024-01-01') as later, count_if(issued_on between '2023-01-01'
    and '2023-01-20') as earlier from invoices
  question: Is this year behind the last?
