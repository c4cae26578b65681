fail:
- sql: select count(*) as n from members where plan <> 'basic'
  subject: members.plan
  figures: n is 2 as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select id from members where plan not in ('basic', 'gold')
- sql: select id from members where lower(plan) not like 'b%'
- sql: >-
    with m as (select * from members) select count(case when 'basic' <> plan then 1 end) from
    m
- sql: select count(*) from members where not plan = 'basic'
  question: How many members are not on the basic plan?
- sql: select count(*) as n from members where plan <> 'basic'
  question: Members, less those known to be on basic
- sql: select count(*) as n from members where cast(sponsor_id as text) <> '1'
- question: How many plans were on offer on 1 June 2023?
  sql: select count(*) as n from plan_history where date '2023-06-01' between dbt_valid_from
    and dbt_valid_to
  engines:
  - duckdb
  - postgres
  figures: n is 1 as written, and 2 when corrected.
- question: How many plans were on offer on 1 June 2023?
  sql: select count(*) as n from plan_history where dbt_valid_from <= '2023-06-01' and dbt_valid_to
    > '2023-06-01'
pass:
- sql: select plan, count(*) from members where plan <> 'basic' group by plan
- sql: select id from members where plan <> 'basic' and plan is not null
- sql: select id from members where coalesce(plan, '') <> 'basic'
- sql: select id from members where plan is distinct from 'basic'
- sql: select id from members where plan <> ''
  probed: false
- sql: select id from members where plan <> 'basic'
  question: Members on a plan other than basic
- sql: select id from members where plan <> 'basic'
  question: Members that have a plan, basic aside
- sql: select id from members where plan <> 'basic' and id < 3
  probed: true
- sql: select id from orders where status <> 'refunded'
  probed: true
- sql: select id from orders where id <> 1
  probed: false
- question: How many plans were on offer on 1 June 2023?
  sql: select count(*) as n from plan_history where dbt_valid_from <= '2023-06-01' and (dbt_valid_to
    > '2023-06-01' or dbt_valid_to is null)
- question: How many plans were on offer on 1 June 2023?
  sql: select count(*) as n from plan_history where date '2023-06-01' between dbt_valid_from
    and coalesce(dbt_valid_to, date '2999-01-01')
- question: How many prices that have since ended were on offer on 1 June 2023?
  sql: select count(*) as n from plan_history where date '2023-06-01' between dbt_valid_from
    and dbt_valid_to
