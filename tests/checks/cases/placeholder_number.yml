fail:
- question: Lessons with a poor score
  sql: select count(*) as n from lessons where score <= 2
  engines:
  - duckdb
  - postgres
  figures: n is 2 as written, and 1 when corrected.
- question: Average pupils of a lesson
  sql: select avg(pupils) as mean from lessons
  engines:
  - duckdb
  - postgres
- question: The worst score
  sql: select min(score) as worst from lessons
- question: Average score, ignoring skipped ones
  sql: select avg(score) as mean from lessons
pass:
- question: Lessons that were not scored
  sql: select id from lessons where score < 0
  engines:
  - duckdb
  - postgres
- question: Lessons with a good score
  sql: select id from lessons where score >= 4
  probed: false
- question: The best score
  sql: select max(score) as best from lessons
- question: Average score, with -1 left in
  sql: select avg(score) as mean from lessons
- question: Average score
  sql: select avg(nullif(score, -1)) as mean from lessons
  probed: false
- question: Lessons that were skipped or scored under 3
  sql: select id from lessons where score < 3
- question: Lessons by grade
  sql: select id, case when score < 0 then 'none' when score <= 2 then 'poor' else 'good' end
    as grade from lessons
  engines:
  - duckdb
  - postgres
