fail:
- sql: select sum(fee) as fees from rentals
  question: What are the total fees?
  message: >-
    It includes rows of rentals that the project leaves out: stg_rentals, the only model built on
    it, filters on desk.
  figures: fees is 102 as written, and 12 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: with r as (select * from rentals) select max(fee) as top from r
  question: What is the highest fee?
pass:
- sql: select sum(fee) from rentals
  question: What are the total fees, including those of QA?
  probed: false
- sql: select desk, sum(fee) from rentals group by 1
  question: What are the fees by desk?
  probed: true  # the spellings of desk are sampled
- sql: select min(fee) from rentals
  question: What is the lowest fee?
- sql: select sum(r.fee) from rentals r join stg_rentals s on s.rental_id = r.id
  question: What are the total fees?
