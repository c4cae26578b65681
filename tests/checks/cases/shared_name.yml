fail:
- question: Lessons per tutor
  sql: select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id group by
    1
  engines:
  - duckdb
  - postgres
  figures: It gives 2 rows as written, and 3 when corrected.
- question: Who taught the most?
  sql: with t as (select * from tutors) select t.name from t join lessons l on l.tutor_id = t.id
    group by t.name order by count(*) desc, t.name
pass:
- question: Lessons per tutor name
  sql: select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id group by
    1
- question: Lessons per tutor
  sql: select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id group by
    l.tutor_id, t.name
  probed: false
- question: Lessons per tutor, from the second one on
  sql: select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id where t.id
    >= 2 group by 1
  engines:
  - duckdb
  - postgres
- question: How often does a name occur?
  sql: select name, count(*) as n from tutors group by 1
  probed: false
- question: Lessons by Al
  sql: select t.name, count(*) as n from tutors t join lessons l on l.tutor_id = t.id where t.name
    = 'Al' group by 1
