fail:
- sql: >-
    select avg(mean) as mean from (select customer_id, avg(amount) as mean from orders group by
    1) t
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
- sql: >-
    with a as (select * from (select customer_id, avg(amount) as mean from orders group by 1)
    t) select avg(mean) as m from a
  figures: m is 28.75 as written, and 25 when corrected.
- sql: >-
    select avg(r) as r from (select sum(won) * 1.0 / sum(sent) as r from quotes group by office)
    t
  engines: [duckdb, postgres]
- question: What share of quotes did we win?
  sql: select avg(win_pct) as pct from quotes
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
- question: Our overall win rate
  sql: select avg(won * 1.0 / sent) as r from quotes
pass:
- question: The unweighted mean over customers
  sql: >-
    select avg(mean) as mean from (select customer_id, avg(amount) as mean from orders group by
    1) t
- question: The average amount for a customer
  sql: >-
    select avg(mean) as mean from (select customer_id, avg(amount) as mean from orders group by
    1) t
- sql: select avg(n) as n from (select count(*) as n from orders group by customer_id) t
  probed: false
- sql: select avg(amount / 100.0) as mean from orders
  probed: false
- sql: select avg(won * 1.0 / sent) as r from quotes
  probed: false
- question: Each office's win rate
  sql: select office, avg(win_pct) as pct from quotes group by 1
