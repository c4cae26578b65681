fail:
- question: Lessons held online
  sql: select count(*) as n from lessons where lower(venue) = 'online'
  engines:
  - duckdb
  - postgres
  figures: n is 2 as written, and 3 when corrected.
- question: Lessons not held online
  sql: select id from lessons where venue <> 'online'
  engines:
  - duckdb
  - postgres
- question: Lessons by venue
  sql: select venue, count(*) as n from lessons group by 1
  engines:
  - duckdb
  - postgres
pass:
- question: Lessons whose venue is spelt exactly online
  sql: select id from lessons where venue = 'online'
- question: Lessons held online
  sql: select id from lessons where venue in ('online', 'Online ')
  engines:
  - duckdb
  - postgres
- question: Lessons at school
  sql: select id from lessons where venue = 'school'
- question: Online lessons of tutor 2
  sql: select id from lessons where venue = 'online' and tutor_id = 2
- question: Each raw venue and its lessons
  sql: select venue, count(*) as n from lessons group by 1
- question: Lessons by venue
  sql: select lower(trim(venue)) as venue, count(*) as n from lessons group by 1
- question: Lessons by venue, from lesson 3 on
  sql: select venue, count(*) as n from lessons where id >= 3 group by 1
