fail:
- sql: select sum(fee) as fees from invoices
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
  subject: invoices.fee
- sql: with i as (select fee from invoices) select avg(fee) as mean from i
  engines: [duckdb, postgres]
  figures: It gives 1 row as written, and 2 when corrected.
- sql: select sum(s) as fees from (select currency, sum(fee) as s from invoices group by 1) t
  engines: [duckdb, postgres]
- sql: >-
    select sum(fee) as fees from (select fee from invoices where currency = 'EUR' union all select
    fee from invoices where currency = 'GBP') t
  engines: [duckdb, postgres]
- sql: select id, sum(fee) over () as fees from invoices
- sql: select id from invoices order by fee desc limit 1
pass:
- sql: select sum(fee) as fees from invoices where currency = 'EUR'
- sql: select sum(fee) as fees from invoices where id < 3
  probed: true
- sql: select sum(case when currency = 'GBP' then fee * 1.2 else fee end) as fees from invoices
- sql: select sum(fee) filter (where currency = 'GBP') as fees from invoices
- sql: select count(fee) as n, max(issued_on) as latest from invoices
  probed: false
- question: Total fees, regardless of currency
  sql: select sum(fee) as fees from invoices
