fail:
- sql: select sum(minutes) as total from visits
  subject: visits
  figures: total is 135 as written, and 105 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select count(*) as n from accounts
  message: 'The test rows of accounts are included: nothing filters on is_test.'
  figures: n is 3 as written, and 2 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    with v as (select * from visits), w as (select * from v) select member_id, count(*) from
    w group by 1
- sql: >-
    select m.id, count(v.id) as n from members m left join visits v on v.member_id = m.id
    group by m.id
  figures: n totals 3 as written, and 2 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select m.id, count(v.id) as n from visits v right join members m on v.member_id = m.id
    group by m.id
  figures: n totals 3 as written, and 2 when corrected.
- sql: select id from visits
  question: List the visits
- sql: select count(*) from visits
  question: How many visits were there, excluding deleted ones?
- sql: select sum(o.amount) from orders o join accounts a on a.id = o.customer_id
pass:
- sql: select id, minutes from visits
  probed: false
- sql: select * from visits
  question: List the visits
- sql: with v as (select * from visits) select count(*) from v where deleted_at is null
  probed: false
- sql: select is_test, count(*) from accounts group by 1
  probed: false
- sql: select count(*) from visits
  question: How many visits were there, including deleted ones?
- sql: select count(*) from visits
  question: Wie viele Besuche gab es, gelöschte mitgezählt?
- sql: select max(minutes) from visits
  probed: true
- sql: select sum(o.amount) from orders o join visits v on v.id = o.id
  probed: false
