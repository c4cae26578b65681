fail:
- sql: select case when minutes < 40 then 'under 40' else '40 or more' end as band, count(*) as
    n from lessons group by 1
  engines:
  - duckdb
  - postgres
  figures: It gives 2 rows as written, and 3 when corrected.
- sql: select id, case when minutes between 0 and 40 then 'short' when minutes > 45 then 'long'
    end as band from lessons
  engines:
  - duckdb
  - postgres
pass:
- sql: select id, case when minutes > 45 then 'long' else 'other' end as band from lessons
  probed: false
- sql: select id, case when minutes < 45 then 'short' else 'long' end as band from lessons where
    minutes is not null
  probed: false
- sql: select id, case when amount < 20 then 'small' else 'large' end as band from orders
  engines:
  - duckdb
  - postgres
- sql: select id, case when minutes between 0 and 40 then 'short' when minutes between 41 and
    50 then 'long' end as band from lessons
  engines:
  - duckdb
  - postgres
- question: Short and long lessons; an unknown length counts as long
  sql: select id, case when minutes < 45 then 'short' else 'long' end as band from lessons
