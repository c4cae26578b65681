fail:
- sql: >-
    select c.name, count(*) as n from customers c left join orders o on o.customer_id = c.id group
    by 1
  engines: [duckdb, postgres, sqlite, bigquery, snowflake]
  level: error
  subject: orders
- sql: >-
    select c.name, count(1) as n from customers c left join orders o on o.customer_id = c.id and
    o.amount > 5 group by 1
  figures: n totals 4 as written, and 3 when corrected.
- sql: >-
    with j as (select c.name from customers c left join orders o on o.customer_id = c.id) select
    name, count(*) as n from j group by 1
  engines: [duckdb, postgres]
  figures: n totals 4 as written, and 3 when corrected.
- sql: >-
    select c.name, o.id, count(*) over (partition by c.id) as n from customers c left join orders
    o on o.customer_id = c.id
pass:
- sql: >-
    select o.status, count(*) as n from customers c left join orders o on o.customer_id = c.id
    group by 1
- sql: >-
    select count(*) as n from customers c left join orders o on o.customer_id = c.id where o.id
    is null
- sql: >-
    select c.name, count(*) as row_count from customers c left join orders o on o.customer_id
    = c.id group by 1
- sql: >-
    select o.status, count(*) as n from orders o left join shipments s on s.order_id = o.id group
    by 1
  probed: true
