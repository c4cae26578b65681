fail:
- sql: select id from invoices order by weight desc limit 1
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
  level: error
  subject: invoices.weight
- sql: select max(weight) as heaviest from invoices
  engines: [duckdb, postgres]
- sql: select count(*) as n from invoices where weight > '50'
  engines: [duckdb, postgres]
  figures: n is 3 as written, and 4 when corrected.
- sql: >-
    with i as (select id, weight as w from invoices) select id, rank() over (order by w) as place
    from i
  level: doubt
pass:
- sql: select carrier from shipments order by carrier
  probed: true
- sql: select name from customers order by name
  probed: false
- sql: select max(weight) as heaviest from invoices where id in (2, 3)
  engines: [duckdb, postgres]
- question: List the weights alphabetically
  sql: select weight from invoices order by weight
