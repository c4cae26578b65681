fail:
- sql: with t as (select status, count(distinct customer_id) as n from orders group by status) select
    sum(n) as buyers from t
  question: How many buyers are there?
  engines:
  - duckdb
  - postgres
  - sqlite
pass:
- sql: with t as (select status, count(distinct customer_id) as n from orders group by status) select
    sum(n) as buyers from t
  question: Add up the buyers of each status
- sql: with t as (select city, count(distinct id) as n from customers group by city) select sum(n)
    as people from t
