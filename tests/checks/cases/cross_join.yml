fail:
- sql: select o.id, p.title from orders o, products p where o.amount > 10
  subject: orders, products
  engines: all
- sql: select o.id from orders o join products p on 1 = 1
  subject: orders, products
- question: Each customer and the products they bought
  sql: select c.name, p.title from customers c, products p
- sql: with m as (select customer_id, date_trunc('month', ordered_at) as mth, count(*) as n
    from orders group by 1, 2) select m.mth, m.n, r.on_books from m left join rosters r on r.team_id
    = m.customer_id
  engines:
  - duckdb
  - postgres
pass:
- sql: >-
    select o.amount / t.total from orders o cross join (select sum(amount) as total from orders)
    t
  probed: false
- sql: select o.id from orders o, customers c where o.customer_id = c.id
  probed: false
- sql: select o.id, n from orders o cross join range(3) t(n)
  probed: false
- sql: >-
    with pairs as (select c.id as c, p.id as p from customers c cross join products p) select
    c, p from pairs left join order_items i on i.product_id = pairs.p
  probed: false
- sql: select count(distinct o.id) / count(distinct p.id) from orders o, products p
  probed: false
- sql: select o.id from orders o, products p where p.title = 'Tea'
  probed: true
- question: A grid of every customer against every product
  sql: select c.name, p.title from customers c, products p
- question: All possible pairings of a buyer and a thing to buy
  sql: select c.name, p.title from customers c, products p
- sql: with m as (select customer_id, date_trunc('month', ordered_at) as mth, count(*) as n
    from orders group by 1, 2) select m.mth, m.n, r.on_books from m left join rosters r on r.team_id
    = m.customer_id and r.month_start = m.mth
- sql: with m as (select customer_id, date_trunc('month', ordered_at) as mth, count(*) as n
    from orders group by 1, 2) select m.mth, m.n, r.on_books, r.month_start from m left join
    rosters r on r.team_id = m.customer_id
- sql: with m as (select customer_id, date_trunc('month', ordered_at) as mth, count(*) as n
    from orders group by 1, 2) select m.mth, m.n, r.on_books from m left join rosters r on r.team_id
    = m.customer_id and r.month_start = '2024-01-01'
- sql: with m as (select customer_id, date_trunc('month', ordered_at) as mth, count(*) as n
    from orders group by 1, 2) select m.mth, m.n, r.on_books from m left join rosters r on r.team_id
    = m.customer_id and r.on_books = 2
