fail:
- sql: select count(*) as n from customers where referrer_id <> null
  level: error
  figures: n is 0 as written, and 2 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select case referrer_id when null then 'direct' when 1 then 'Ada' end as source from customers
  engines: [duckdb, postgres, sqlite]
- sql: select id from customers where referrer_id in (1, null)
  figures: It gives 2 rows as written, and 3 when corrected.
- sql: with c as (select * from customers where null = referrer_id) select count(*) from c
- sql: select case referrer_id when null then 'direct' else 'referred' end as way, count(*) as n from
    customers group by 1
  figures: It gives 1 row as written, and 2 when corrected.
pass:
- sql: select id from customers where referrer_id is not distinct from null
  probed: false
- sql: select case id when 1 then null else id end from customers
  probed: false
- sql: select id from orders where amount = null or amount > 5
  probed: true
