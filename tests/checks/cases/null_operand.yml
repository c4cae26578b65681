fail:
- sql: select sum(id - referrer_id) as total from customers
  engines: [duckdb, postgres]
  figures: total is 3 as written, and 4 when corrected.
- question: Label each member
  sql: >-
    select m.plan || ' ' || c.name as label from members m left join customers c on c.id = m.id
  engines: [duckdb, postgres]
pass:
- sql: select sum(id + amount) as total from orders
  probed: true
- sql: select sum(referrer_id + 1) as total from customers
  probed: false
- question: Label each member
  sql: select coalesce(plan || plan, 'none') as label from members
