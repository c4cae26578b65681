fail:
- sql: select sum(fee) as total from plan_history
  level: doubt
  figures: total is 45 as written, and 35 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select plan, fee from plan_history
  question: What does each plan cost now?
  level: error
- sql: >-
    with h as (select * from plan_history) select m.id, h.fee from members m left join h on
    h.plan = m.plan
  figures: It gives 5 rows as written, and 4 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select sum(fee) as total from plan_history where dbt_valid_from <= '2024-02-01'
  figures: total is 45 as written, and 35 when corrected.
  engines: [duckdb, postgres, sqlite]
pass:
- sql: select * from plan_history
  probed: false
- sql: >-
    select sum(fee) from plan_history where dbt_valid_from <= '2024-02-01' and coalesce(dbt_valid_to,
    '9999-01-01') > '2024-02-01'
- sql: >-
    select plan, fee from plan_history qualify row_number() over (partition by plan order
    by dbt_valid_from desc) = 1
  probed: false
- sql: select min(fee) from plan_history
  question: What is the lowest fee that we ever charged?
- sql: select count(distinct plan) from plan_history
  probed: true
