fail:
- sql: >-
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by
    1) select m, lag(n) over (order by m) as earlier from t
  engines: [duckdb, postgres, snowflake]
  subject: m
- sql: >-
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by
    1) select m, lead(n, 2) over (order by m desc) as earlier from t
  engines: [duckdb, postgres]
- sql: >-
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by
    1) select m, sum(n) over (order by m rows between 2 preceding and current row) as s from t
  engines: [duckdb, postgres]
- sql: >-
    select strftime('%Y-%m', issued_on) as m, lag(count(*)) over (order by strftime('%Y-%m', issued_on))
    as earlier from invoices group by 1
  engines: [sqlite]
- sql: >-
    with t as (select strftime(issued_on, '%Y-%m') as m, count(*) as n from invoices group by
    1) select m, lag(n) over (order by m) as earlier from t
- sql: >-
    with t as (select year(issued_on) as y, month(issued_on) as m, count(*) as n from invoices
    group by all) select y, m, lag(n) over (order by y, m) as earlier from t
- sql: with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by
    1) select m, lag(n) over w as earlier from t window w as (order by m)
pass:
- sql: select id, lag(id) over (order by issued_on) as earlier from invoices
  probed: false
- sql: >-
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by
    1) select m, lag(m) over (order by m) as month_before, lag(n) over (order by m) as earlier
    from t
  probed: false
- question: Each month beside the previous month that had invoices
  sql: >-
    with t as (select date_trunc('month', issued_on) as m, count(*) as n from invoices group by
    1) select m, lag(n) over (order by m) as earlier from t
- question: Each change beside that of the day before
  sql: >-
    select lag(balance_change) over (partition by account_id order by balance_date) as earlier
    from balances
  engines: [duckdb, postgres]
