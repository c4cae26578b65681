fail:
- sql: select extract(month from issued_on) as m, count(*) as n from invoices group by 1
  engines: [duckdb, postgres, bigquery, snowflake]
  figures: It gives 5 rows as written, and 6 when corrected.
- sql: select strftime('%m', issued_on) as m, count(*) as n from invoices group by 1
  engines: [sqlite]
- sql: >-
    with i as (select to_char(issued_on, 'Mon') as m from invoices) select m, count(*) as n from
    i group by 1
  engines: [postgres]
- question: Invoices in January
  sql: select count(*) as n from invoices where month(issued_on) = 1
- question: Invoices in January
  sql: select count(*) filter (where month(issued_on) = 1) as n from invoices
- sql: select month(issued_on) as m, count(case when fee > 0 then 1 end) as n from invoices group by 1
- question: Invoices in each individual calendar month
  sql: select month(issued_on) as m, count(*) as n from invoices group by 1
pass:
- sql: >-
    select month(issued_on) as m, sum(fee) filter (where year(issued_on) = 2024) as this_year,
    sum(case when issued_on < '2024-01-01' then fee else 0 end) as last_year from invoices group by 1
  probed: true
- sql: >-
    select year(issued_on) as y, month(issued_on) as m, count(*) as n from invoices group by all
- sql: >-
    select month(issued_on) as m, count(*) as n from invoices where year(issued_on) = 2023 group
    by 1
  probed: true
- sql: select month(issued_on) as month_of_year, count(*) as n from invoices group by 1
  probed: false
- question: Is billing seasonal?
  sql: select month(issued_on) as m, count(*) as n from invoices group by 1
- question: Invoices by calendar month
  sql: select month(issued_on) as m, count(*) as n from invoices group by 1
