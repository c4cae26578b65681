fail:
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where o.status = 'completed' group by c.name
  level: doubt
  figures: It gives 2 rows as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select c.name, sum(o.amount) as total from customers c left join orders o on o.customer_id
    = c.id where o.amount > 5 and c.city = 'Oslo' group by c.name
  question: Spend for each customer in Oslo, including those with no orders
  level: error
- sql: >-
    with j as (select c.name, o.amount from customers c left join orders o on o.customer_id
    = c.id), k as (select * from j where amount > 5) select name, sum(amount) as total from
    k group by name
  figures: It gives 2 rows as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select c.name, sum(i.quantity) as units from customers c left join orders o on o.customer_id
    = c.id join order_items i on i.order_id = o.id group by c.name
  figures: It gives 2 rows as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select c.name, o.id from customers c left join orders o on o.customer_id = c.id where
    o.amount > 5 or o.status = 'refunded'
- sql: select c.name, count(o.id) as n from orders o right join customers c on o.customer_id = c.id
    where o.status = 'completed' group by c.name
  figures: It gives 2 rows as written, and 3 when corrected.
- sql: select c.name, o.amount from customers c left join orders o on o.customer_id = c.id where o.amount
    > 20
  question: Customers and their orders over 20, blank where there is none
  level: error
- sql: with n as (select customer_id, count(*) as k from orders group by 1) select 1.0 * count(n.k)
    / count(*) as share from customers c left join n on n.customer_id = c.id where n.k >= 2
  question: What share came back?
- sql: with n as (select customer_id, count(*) as k from orders group by 1) select c.name, coalesce(n.k,
    0) as k from customers c left join n on n.customer_id = c.id where n.k < 2
  question: Welche Kunden bestellen selten?
pass:
- sql: >-
    select c.name, count(*) from customers c left join orders o on o.customer_id = c.id where
    o.amount > 5 group by 1
  question: For customers with orders over 5, how many has each?
- sql: >-
    select c.name from customers c left join orders o on o.customer_id = c.id where o.id is
    null
  probed: false
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where o.id is not null and o.amount > 5 group by 1
  probed: false
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where o.amount > 5 or o.amount is null group by 1
  probed: false
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where coalesce(o.amount, 0) < 30 group by 1
  probed: false
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where c.id > 1 group by 1
  probed: false
- sql: >-
    select o.id, c.name from orders o left join customers c on c.id = o.customer_id where
    c.id > 1
  probed: false
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where o.amount > 5 group by 1
  question: Orders over 5 for the customers who have at least one
- sql: >-
    select c.name, count(o.id) as n from customers c left join orders o on o.customer_id =
    c.id where o.amount > 5 and c.id < 3 group by 1
  probed: true
- sql: >-
    select sum(o.amount) from customers c left join orders o on o.customer_id = c.id where
    o.amount > 5
  probed: false
- sql: select c.name, coalesce(sum(o.amount), 0) as total from customers c left join orders o on o.customer_id
    = c.id where o.amount > 20 group by c.name
  question: Which customers have orders over 20, and for how much?
- sql: select c.name, coalesce(sum(o.amount), 0) as total from customers c left join orders o on o.customer_id
    = c.id where o.amount > 20 group by c.name
  question: Orders over 20 by customer; skip the others
