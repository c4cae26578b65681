fail:
- sql: with t as (select count(*) filter (where year(issued_on) = 2023) as a, count(*) filter (where
    year(issued_on) = 2024) as b from invoices) select 100.0 * (b - a) / nullif(b, 0) as pct from
    t
  question: Growth in invoices so far from 2023 to 2024
pass:
- sql: with t as (select count(*) filter (where year(issued_on) = 2023) as a, count(*) filter (where
    year(issued_on) = 2024) as b from invoices) select 100.0 * (b - a) / a as pct from t
  question: Growth in invoices so far from 2023 to 2024
