fail:
- question: Wie viele Rechnungen im ersten Quartal?
  sql: >-
    select count(*) as n from invoices where issued_on >= '2023-01-01' and issued_on < '2023-03-01'
  understood:
    period: ['2023-01-01', '2023-03-31']
  engines: [duckdb, postgres]
  figures: n is 2 as written, and 3 when corrected.
- question: Wie viele Rechnungen im ersten Quartal?
  sql: select count(*) as n from invoices where issued_on >= '2023-01-01'
  understood:
    period: ['2023-01-01', '2023-03-31']
- question: How many invoices in Q1 2023?
  sql: select count(*) as n from invoices where year(issued_on) = 2023
pass:
- question: Wie viele im ersten Quartal?
  sql: >-
    select count(*) as n from invoices where year(issued_on) = 2023 and quarter(issued_on) = 1
  understood:
    period: ['2023-01-01', '2023-03-31']
- question: How many invoices in Q1 2023?
  sql: select count(*) as n from invoices where issued_on between '2023-01-02' and '2023-03-30'
- question: How many invoices in 2023, up to June?
  sql: select count(*) as n from invoices where issued_on between '2023-01-01' and '2023-06-30'
- question: Wie viele bis Ende März?
  sql: select count(*) as n from invoices where issued_on < '2023-04-01'
  understood:
    period:
    - null
    - '2023-03-31'
