fail:
- sql: select max(end_date - start_date) as days from leases
  subject: leases.end_date
  figures: days is 2,913,113 as written, and 20 when corrected.
  engines: [duckdb, postgres]
- sql: >-
    with l as (select id, start_date, end_date as ended from leases)
    select id, date_diff('day', start_date, ended) as days from l
- sql: select count(*) as n from leases where end_date is not null
  figures: n is 3 as written, and 2 when corrected.
  engines: [duckdb, postgres, sqlite]
pass:
- sql: select avg(nullif(end_date, date '9999-12-31') - start_date) from leases
  probed: false
- sql: select avg(least(end_date, current_date) - start_date) from leases
- sql: select avg(end_date - start_date) from leases where id < 3
- sql: select avg(case when end_date < current_date then end_date - start_date end) from leases
- sql: select count(*) from leases where end_date - start_date > 15
  probed: false
- sql: select count(*) from leases where end_date is null or end_date > date '2024-02-01'
- sql: select id, end_date - 1 as day_before from leases
  probed: false
- sql: select avg(due_on - ordered_at::date) from orders
