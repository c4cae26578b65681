fail:
- sql: >-
    with i as (select amount_cents as a from invoices where currency = 'EUR') select sum(a) as
    euros from i
  engines: [duckdb, postgres]
  level: error
  figures: euros is 15,000 as written, and 150 when corrected.
- question: How much did we bill?
  sql: select sum(amount_cents) as billed from invoices where currency = 'EUR'
  level: doubt
- question: How many invoices are over €25?
  sql: select count(*) as n from invoices where currency = 'EUR' and amount_cents > 25
  figures: n is 5 as written, and 3 when corrected.
- sql: select (select sum(amount_cents) from invoices where currency = 'EUR') as total_eur
- sql: select sum(r.fee) / sum(i.amount_cents) as share from invoices i join rentals r on r.id
    = i.id where i.currency = 'EUR' and r.desk <> 'QA'
  level: error
pass:
- question: How much did we bill, in cents?
  sql: select sum(amount_cents) as billed from invoices where currency = 'EUR'
- sql: select sum(amount_cents) as billed from invoices where currency = 'EUR'
- sql: select sum(amount_cents * 0.01) as euros from invoices where currency = 'EUR'
- sql: select count(amount_cents) as eur_invoices from invoices where currency = 'EUR'
- sql: >-
    select max(amount_cents) / sum(amount_cents) as eur_share from invoices where currency = 'EUR'
- question: How many invoices are over €25?
  sql: select count(*) as n from invoices where currency = 'EUR' and amount_cents > 2500
- sql: select sum(r.fee) * 100.0 / sum(i.amount_cents) as share from invoices i join rentals r
    on r.id = i.id where i.currency = 'EUR' and r.desk <> 'QA'
- sql: select sum(r.fee) / sum(i.amount_cents) * 100 as share from invoices i join rentals r on
    r.id = i.id where i.currency = 'EUR' and r.desk <> 'QA'
