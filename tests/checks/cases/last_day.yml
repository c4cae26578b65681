fail:
- sql: >-
    select count(*) as n from orders where ordered_at between '2024-01-01' and '2024-01-31'
  subject: orders.ordered_at
  engines: [duckdb, sqlite, postgres, bigquery]
  figures: n is 1 as written, and 2 when corrected.
- sql: >-
    select count(*) as n from orders where ordered_at between '2024-01-01' and '2024-01-31'
  subject: orders.ordered_at
  engines: [snowflake]
  figures: N is 1 as written, and 2 when corrected.
- sql: select count(*) as n from orders where ordered_at <= date '2024-01-31'
  subject: orders.ordered_at
- sql: select count(*) as n from orders where ordered_at = '2024-01-31'
  subject: orders.ordered_at
- sql: select id from orders where due_on >= '2024-01-01' and due_on < '2024-01-31'
  subject: orders.due_on
- sql: select count(*) as n from orders where ordered_at <= last_day(date '2024-01-01')
- sql: select count(*) as n from orders where cast(ordered_at as timestamp) between '2024-01-01 00:00:00'
    and '2024-01-31 00:00:00'
- sql: select count(*) as n from orders a where exists (select 1 from orders b where b.due_on
    = a.ordered_at)
  figures: n is 0 as written, and 1 when corrected.
pass:
- sql: select id from orders where due_on between '2024-01-01' and '2024-01-31'
  probed: false
- sql: >-
    select count(*) as n from orders where ordered_at >= '2024-01-01' and ordered_at < '2024-02-01'
  probed: false
- sql: select count(*) as n from orders where ordered_at <= '2024-01-30'
  probed: true
- question: Orders due this January, before 31 January
  sql: select id from orders where due_on >= '2024-01-01' and due_on < '2024-01-31'
- question: 1月31日より前が期限の注文
  sql: select id from orders where due_on >= '2024-01-01' and due_on < '2024-01-31'
  understood:
    period: ['2024-01-01', '2024-01-30']
