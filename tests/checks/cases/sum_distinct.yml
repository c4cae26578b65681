fail:
- sql: select sum(distinct paid) as total from payments
  level: doubt
  figures: total is 70 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select sum(distinct p.paid) as total from payments p join order_items i on i.order_id
    = p.order_id
  level: error
  figures: total is 70 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select avg(distinct i.quantity) as mean, max(p.paid) as most from order_items i join payments
    p on i.order_id = p.order_id
  engines: [duckdb, postgres, sqlite]
- sql: select product_id, sum(quantity) as n from (select distinct product_id, quantity from order_items)
    as items group by 1
  message: DISTINCT merges separate rows of order_items before sum(order_items.quantity).
pass:
- sql: select sum(distinct o.amount) from orders o join order_items i on i.order_id = o.id
  probed: true
- sql: select sum(distinct paid) from payments
  question: What do the different amounts add up to?
- sql: select sum(distinct id * 1000 + quantity) - sum(distinct id * 1000) from order_items
  probed: false
- sql: select sum(paid) as n from (select distinct order_id, paid from payments) as once
- sql: select sum(quantity) as n from (select distinct id, quantity from order_items) as items
