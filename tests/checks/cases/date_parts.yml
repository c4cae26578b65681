fail:
- sql: select count(*) as n from invoices where extract(year from issued_on) >= 2023 and extract(month
    from issued_on) >= 6
  figures: n is 3 as written, and 4 when corrected.
  engines:
  - duckdb
  - postgres
pass:
- question: Invoices from June on, in every year since 2023
  sql: select count(*) as n from invoices where year(issued_on) >= 2023 and month(issued_on) >=
    6
- sql: select count(*) as n from invoices where year(issued_on) >= 2023 and month(issued_on) >=
    1
- sql: select id, month(due_on) - month(ordered_at) as months from orders
- sql: select id, 30 * (month(due_on) - month(ordered_at)) + day(due_on) - day(ordered_at) as
    days from orders
