fail:
- question: How many new customers since 15 January?
  sql: select count(*) as n from (select customer_id, min(ordered_at) as since from orders where
    ordered_at >= '2024-01-15' group by customer_id) as firsts
  message: orders.ordered_at is filtered before its first is taken, so the answer keeps 1 that
    have an earlier row.
  engines: all
  but: [trino, athena, redshift]  # Trino compares no time with text
- question: How many new customers since 15 January?
  sql: select count(*) as n from (select customer_id, min(ordered_at) as since from orders where
    ordered_at >= date '2024-01-15' group by customer_id) as firsts
  engines: all
  but: [sqlite, redshift]  # its stand-in lacks DATEDIFF, which another check's probe uses
- question: Orders since 15 January that were their customer's first ever
  sql: select id from orders where ordered_at >= '2024-01-15' qualify row_number() over (partition
    by customer_id order by ordered_at) = 1
pass:
- question: Each customer's first order since 15 January
  sql: select customer_id, min(ordered_at) as since from orders where ordered_at >= '2024-01-15'
    group by 1
- question: New customers' cohorts since February
  sql: select customer_id, min(ordered_at) as since from orders where ordered_at >= '2024-02-01'
    group by 1
