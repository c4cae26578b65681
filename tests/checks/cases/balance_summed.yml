fail:
- sql: select sum(closing_balance) as cash from balances
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
  subject: balances.closing_balance
- sql: select account_id, sum(closing_balance) as cash from balances group by 1
  engines: [duckdb, postgres]
  figures: cash totals 108 as written, and 42 when corrected.
- sql: >-
    with d as (select balance_date, sum(closing_balance) as s from balances group by 1) select
    sum(s) as cash from d
  engines: [duckdb, postgres]
  figures: cash is 108 as written, and 42 when corrected.
- sql: select balance_date, sum(closing_balance) over (order by balance_date) as cash from balances
    where account_id = 1
- sql: select team_id, sum(on_books) as staff from rosters group by 1
  engines:
  - duckdb
  - postgres
pass:
- sql: >-
    select sum(closing_balance) over (partition by account_id order by balance_date) as rolling_total
    from balances
- sql: select balance_date, sum(closing_balance) as cash from balances group by 1
  probed: true
- sql: select sum(balance_change) as moved from balances
  probed: false
- sql: select sum(closing_balance) * 1.0 / count(distinct balance_date) as mean from balances
- sql: >-
    select sum(case when balance_date = '2024-01-03' then closing_balance else 0 end) as cash
    from balances
- sql: >-
    select sum(m) as cash from (select avg(closing_balance) as m from balances group by account_id)
    t
- sql: select account_id, sum(closing_balance) over (partition by balance_date) as cash from balances
- question: How many pound-days did each account hold?
  sql: select account_id, sum(closing_balance) as held from balances group by 1
- sql: select month_start, sum(on_books) as staff from rosters group by 1
- sql: select team_id, sum(hired) as hired from rosters group by 1
  probed: false
