fail:
- sql: select count(*) as n from invoices where extract(year from issued_on) >= 2023 and extract(month
    from issued_on) >= 6
  figures: n is 3 as written, and 4 when corrected.
  engines:
  - duckdb
  - postgres
- sql: select id, extract(hour from due_on - ordered_at) as hours from orders
  engines:
  - duckdb
  - postgres
- sql: select avg(date_part('minute', due_on - ordered_at)) as minutes from orders
  engines:
  - duckdb
  - postgres
- question: How old was each invoice, in whole years?
  sql: select id, date_diff('year', issued_on, date '2025-03-01') as years from invoices
pass:
- question: Invoices from June on, in every year since 2023
  sql: select count(*) as n from invoices where year(issued_on) >= 2023 and month(issued_on) >=
    6
- sql: select count(*) as n from invoices where year(issued_on) >= 2023 and month(issued_on) >=
    1
- sql: select id, month(due_on) - month(ordered_at) as months from orders
- sql: select id, 30 * (month(due_on) - month(ordered_at)) + day(due_on) - day(ordered_at) as
    days from orders
- sql: select id, 24 * extract(day from due_on - ordered_at) + extract(hour from due_on - ordered_at)
    as hours from orders
- sql: select id, extract(hour from ordered_at - date_trunc('day', ordered_at)) as hours from
    orders
  engines:
  - duckdb
  - postgres
- question: The hours left over after whole days
  sql: select id, extract(hour from due_on - ordered_at) as hours from orders
- question: How old was each invoice, in whole years?
  sql: select id, date_diff('year', issued_on, date '2025-12-31') as years from invoices
- question: What age does each invoice turn?
  sql: select id, date_diff('year', issued_on, date '2025-03-01') as years from invoices
- question: How old was each invoice, in whole years?
  sql: select id, date_diff('year', issued_on, date '2025-03-01') - case when strftime(issued_on,
    '%m%d') > '0301' then 1 else 0 end as years from invoices
