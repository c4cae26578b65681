fail:
- sql: select sum(id - referrer_id) as total from customers
  engines: [duckdb, postgres]
  figures: total is 3 as written, and 4 when corrected.
- question: Label each member
  sql: >-
    select m.plan || ' ' || c.name as label from members m left join customers c on c.id = m.id
  engines: [duckdb, postgres]
- question: Each order's amount less what was paid in cash
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select o.id, o.amount * 1.0 - p.cash as rest from orders o left join p on p.order_id
    = o.id
  engines:
  - duckdb
  - postgres
- question: The sum for customers who did not have a referrer too
  sql: select sum(id - referrer_id) as total from customers
pass:
- sql: select sum(id + amount) as total from orders
  probed: true
- sql: select sum(referrer_id + 1) as total from customers
  probed: false
- question: Label each member
  sql: select coalesce(plan || plan, 'none') as label from members
- question: The sum for customers that had a referrer
  sql: select sum(id - referrer_id) as total from customers
- question: Each order's amount less what was paid in cash
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select o.id, o.amount - coalesce(p.cash, 0) as rest from orders o left join p on p.order_id
    = o.id
- question: Each order's amount less what was paid in cash, or blank
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select o.id, o.amount - p.cash as rest from orders o left join p on p.order_id = o.id
- question: Each order's amount less its mean payment in cash
  sql: with p as (select order_id, avg(paid) as cash from payments where method = 'cash' group
    by 1) select o.id, o.amount - p.cash as rest from orders o left join p on p.order_id = o.id
