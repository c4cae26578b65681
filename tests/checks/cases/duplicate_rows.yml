fail:
- question: Pupils over all lessons
  sql: with r as (select * from raw_lessons) select sum(pupils) as n from r
  engines:
  - duckdb
  - postgres
  figures: n is 6 as written, and 4 when corrected.
pass:
- question: How many rows arrived?
  sql: select count(*) as n from raw_lessons
  probed: false
- question: Pupils over all lessons
  sql: select sum(pupils) as n from (select distinct lesson_id, pupils from raw_lessons) as r
  engines:
  - duckdb
  - postgres
- question: Pupils over all lessons
  sql: select sum(pupils) as n from (select *, row_number() over (partition by lesson_id order
    by loaded_at) as place from raw_lessons) as r where place = 1
- question: How many times did each lesson arrive?
  sql: select lesson_id, count(*) as n from raw_lessons group by 1
  probed: false
