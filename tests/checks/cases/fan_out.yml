fail:
- question: What is the distance of the routes that have shipments?
  sql: select sum(t.distance) from routes t join shipments s on s.carrier = t.carrier
- sql: select sum(o.amount) as total from orders o join order_items i on i.order_id = o.id
  subject: orders.amount
  engines: all
- sql: >-
    with j as (select o.amount, i.quantity from orders o join order_items i on i.order_id
    = o.id) select avg(amount) as mean from j
  subject: orders.amount
  engines: all
- sql: >-
    select sum(p.paid) as total from payments p join order_items i on i.order_id = p.order_id
  subject: payments.paid
  engines: all
- sql: >-
    select o.id, sum(o.amount) from orders o join order_items i on i.order_id = o.id group
    by 1
  subject: orders.amount
- sql: >-
    select o.status, sum(o.amount) from orders o join order_items i on i.order_id = o.id group
    by all
  subject: orders.amount
- sql: >-
    select o.status, sum(o.amount) from orders o join order_items i on i.order_id = o.id group
    by rollup (1)
  subject: orders.amount
- sql: select count(o.id) from orders o join order_items i on i.order_id = o.id
  subject: orders
- sql: select count(*) as order_count from orders o join order_items i on i.order_id = o.id
  subject: orders
- sql: >-
    select sum(coalesce(o.amount, 0)) / 100 from orders o join order_items i on i.order_id
    = o.id
  subject: orders.amount
- sql: >-
    select sum(case when i.quantity > 1 then o.amount else 0 end) from orders o join order_items
    i on i.order_id = o.id
  subject: orders.amount
- sql: >-
    select sum(x) from (select y as x from (select o.amount * 2 as y from orders o join order_items
    i on i.order_id = o.id))
  subject: orders.amount
- sql: >-
    with orders as (select * from {{ ref('orders') }}), items as (select * from order_items)
    select sum(amount) from orders join items on items.order_id = orders.id
  subject: orders.amount
- sql: >-
    with t as (select order_id, sum(paid) as paid from payments group by 1) select sum(paid)
    from t join order_items using (order_id)
  subject: paid
- sql: >-
    select sum(i.quantity * p.price) from order_items i join products p on p.id = i.product_id
    join payments y on y.order_id = i.order_id
  subject: order_items.quantity, products.price
- sql: >-
    select count(*) from orders o join order_items i on i.order_id = o.id join payments p
    on p.order_id = o.id
  subject: order_items
- sql: >-
    select (select sum(o.amount) from orders o join order_items i on i.order_id = o.id where
    o.customer_id = c.id) from customers c
  subject: orders.amount
- sql: select sum(o.amount) from orders o, unnest([1, 2]) as t(n)
  subject: orders.amount
- sql: >-
    select sum(o.amount) as total from orders o join order_items i on i.order_id = o.id where
    i.quantity > 0
  figures: total is 160 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select o.status, sum(o.amount) as total, sum(i.quantity) as units from orders o join order_items
    i on i.order_id = o.id group by o.status order by 1
  figures: total totals 160 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select distinct o.customer_id, sum(o.amount) over (partition by o.customer_id) as total
    from orders o join order_items i on i.order_id = o.id
  figures: total totals 160 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select sum(amount) as total from (select price as amount from products union all select
    1 union all select o.amount from orders o join order_items i on i.order_id = o.id) as
    t
  subject: orders.amount
  figures: total is 173 as written, and 88 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select sum(o.amount) from orders o join (select order_id from payments union all select
    order_id from shipments) e on e.order_id = o.id
- sql: >-
    with t as (select o.id, i.product_id, max(o.amount) as amount from orders o join order_items
    i on i.order_id = o.id group by o.id, i.product_id) select sum(amount) as total from t
  figures: total is 160 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select sum(amount) from (select distinct o.id, o.amount, i.product_id from orders o join
    order_items i on i.order_id = o.id) as t
- sql: >-
    with t as (select i.product_id, sum(o.amount) as amount from orders o join order_items
    i on i.order_id = o.id group by i.product_id) select sum(amount) as total from t
  figures: total is 160 as written, and 75 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select sum(o.amount) from orders o join customers c on c.referrer_id = o.customer_id
  level: error
- sql: select avg(p.price) from order_items i join products p on p.id = i.product_id and i.id < 6
  question: What is the average price of the products that have been ordered?
  level: doubt
- sql: select avg(o.amount) from order_items i join orders o on o.id = i.order_id
  level: doubt
- sql: >-
    select o.status, count(o.id) from orders o join order_items i on i.order_id = o.id group by 1
  subject: orders
- sql: >-
    select o.id, count(i.id), count(distinct p.method) from orders o join order_items i on
    i.order_id = o.id join payments p on p.order_id = o.id group by 1
  subject: order_items
- sql: select distinct c.id, count(*) over (partition by c.city) as n from customers c join orders
    o on o.customer_id = c.id
- sql: select i.id, sum(o.amount) over w as spend from order_items i join orders o on o.id = i.order_id
    window w as (partition by o.customer_id)
  question: For each item, what its customer spent
- sql: select sum(o.amount) from (orders o join order_items i on i.order_id = o.id)
  level: error
- question: Count the orders. And how many customers with a city placed them?
  sql: select count(*) as n, count(c.city) as placed from orders o left join customers c on
    c.id = o.customer_id
pass:
- question: What distance did all the shipments cover?
  sql: select sum(t.distance) from routes t join shipments s on s.carrier = t.carrier
- sql: >-
    select * from (select o.status, o.amount, c.city from orders o join customers c
    on c.id = o.customer_id) pivot (sum(amount) for status in ('completed', 'refunded'))
- sql: >-
    with recursive tree as (select id, 1 as depth from customers where referrer_id is null
    union all select c.id, depth + 1 from customers c join tree on c.referrer_id = tree.id)
    select avg(depth) from tree
- sql: select sum(o.amount) from order_items i join orders o on o.id = i.order_id
  question: Add up the order's amount for every item
- sql: >-
    select o.status, count(o.id) from orders o join order_items i on i.order_id = o.id group by 1
  question: How many items are there for each status?
- sql: >-
    select c.name, count(c.id) from customers c join orders o on o.customer_id = c.id group by 1
  probed: false
- sql: select status, sum(amount) from orders group by status
  probed: false
- sql: >-
    select c.city, sum(o.amount) from customers c left join orders o on o.customer_id = c.id
    group by 1
  probed: false
- sql: >-
    select count(*), count(distinct o.id), max(o.amount), sum(i.quantity) from orders o join
    order_items i on i.order_id = o.id
  probed: false
- sql: >-
    select sum(i.quantity * p.price) from orders o join order_items i on i.order_id = o.id
    join products p on p.id = i.product_id
  probed: false
- sql: >-
    select sum(case when o.status is null then 0 else i.quantity end) from orders o join order_items
    i on i.order_id = o.id
  probed: false
- sql: >-
    select o.id, avg(o.amount), count(o.id) from orders o join order_items i on i.order_id
    = o.id group by o.id
  probed: false
- sql: >-
    select i.id, sum(o.amount) from orders o join order_items i on i.order_id = o.id group
    by i.id
  probed: false
- sql: >-
    with t as (select order_id, sum(paid) as paid from payments group by 1) select sum(o.amount),
    sum(t.paid) from orders o join t on t.order_id = o.id
  probed: false
- sql: >-
    select sum(amount) from orders o join (select distinct order_id from payments) p on p.order_id
    = o.id
  probed: false
- sql: >-
    select sum(amount) from orders o join (select order_id, row_number() over (partition by
    order_id order by paid) as n from payments) p on p.order_id = o.id and p.n = 1
  probed: false
- sql: select sum(amount) from orders o semi join payments p on p.order_id = o.id
  probed: false
- sql: >-
    select sum(amount) from orders o where exists (select 1 from payments p where p.order_id
    = o.id)
  probed: false
- sql: >-
    select sum(amount) from (select distinct o.id, o.amount from orders o join order_items
    i on i.order_id = o.id)
  probed: false
- sql: >-
    with recursive n as (select 1 as i union all select i + 1 from n where i < 3) select sum(i)
    from n
  probed: false
- sql: select sum(o.amount) from orders o join shipments s on s.order_id = o.id
  probed: true
- sql: >-
    select i.product_id, sum(o.amount) from orders o join order_items i on i.order_id = o.id
    group by 1
  probed: true
- sql: >-
    select sum(o.amount) from orders o join order_items i on i.order_id = o.id where i.product_id
    = 1
  probed: true
- sql: >-
    select sum(o.amount) filter (where i.product_id = 1) from orders o join order_items i
    on i.order_id = o.id
  probed: true
- sql: >-
    select sum(case when i.product_id = 1 then o.amount else 0 end) from orders o join order_items
    i on i.order_id = o.id
  probed: true
- sql: select sum(p.paid) from payments p left join shipments s on s.order_id = p.order_id
  probed: true
- sql: select avg(p.price) from order_items i join products p on p.id = i.product_id
  question: What is the average price of the items sold?
- sql: >-
    select i.order_id, sum(p.price) from order_items i join products p on p.id = i.product_id
    group by 1
  probed: false
- sql: select sum(p.price) from order_items i join products p on p.id = i.product_id
  probed: false
- sql: select avg(o.amount) from orders o join order_items i on i.order_id = o.id
  question: Average order amount, weighted by its number of items
- sql: >-
    select i.id, sum(i.quantity) over (partition by o.id), count(*) over (partition by o.id)
    from orders o join order_items i on i.order_id = o.id
  probed: false
- sql: >-
    with t as (select o.id, max(o.amount) as amount from orders o join order_items i on i.order_id
    = o.id group by o.id) select sum(amount) from t
  probed: false
- sql: >-
    with t as (select i.product_id, max(o.amount) as most from orders o join order_items i
    on i.order_id = o.id group by 1) select sum(most) from t
  probed: false
- sql: >-
    with t as (select o.status, sum(i.quantity) as n from orders o join order_items i on i.order_id
    = o.id group by 1) select sum(n) from t
  probed: false
- sql: >-
    select o.status from orders o join order_items i on i.order_id = o.id group by 1 order
    by sum(o.amount) desc limit 1
  probed: true
- sql: select distinct c.id, count(*) over (partition by c.id) as n from customers c join orders o
    on o.customer_id = c.id
- sql: select distinct c.city, count(*) over (partition by c.city) as n from customers c join orders
    o on o.customer_id = c.id
- question: How many order-hours did the items take?
  sql: select sum(o.amount) as spent from order_items i join orders o on o.id = i.order_id
- question: Count the orders, and those of them that go to a known city
  sql: select count(*) as n, count(c.city) as placed from orders o left join customers c on
    c.id = o.customer_id
