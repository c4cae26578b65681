fail:
- sql: >-
    select c.name, count(*) as n from customers c join orders o on o.customer_id = c.id where
    o.amount > 5 group by c.name
  question: Orders over 5 for every customer
  level: doubt
  figures: It gives 2 rows as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select c.name, count(*) as n from orders o join customers c on c.id = o.customer_id group
    by c.name
  question: Orders by customer, even those that never ordered
  level: error
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select avg(n) as mean from (select c.id, count(*) as n from customers c join orders o
    on o.customer_id = c.id group by c.id) as t
  question: What is the average number of orders per customer?
  figures: mean is 1.5 as written, and 1 when corrected.
- sql: >-
    select c.name from customers c join orders o on o.customer_id = c.id group by c.name order
    by count(*) limit 1
  question: Which customer has the fewest orders?
- sql: >-
    with t as (select customer_id, count(*) as n from orders group by 1) select c.name, t.n
    from customers c join t on t.customer_id = c.id
  question: Show all customers with their number of orders
- sql: select m.id, c.name from members m join customers c on c.id = m.sponsor_id
  question: List the members with their sponsor's name
  message: The inner join to customers drops the rows where members.sponsor_id is NULL.
  engines: [duckdb, postgres, sqlite]
- sql: >-
    select c.city, count(*) as n from members m join customers c on c.id = m.sponsor_id group
    by c.city
  question: Break all members down by their sponsor's city
- sql: select c.name, r.name as referrer from customers c, customers r where r.id = c.referrer_id
  question: Customers with their referrer, if they have one
  level: error
- sql: select k, count(*) as n from (select c.id, count(o.id) as k from customers c join orders o
    on o.customer_id = c.id group by c.id) as t group by k
  question: 'Customers by their orders: 0, 1, 2 or more'
- sql: select c.name, count(*) as n from customers c join orders o on o.customer_id = c.id group by
    c.name
  question: Orders per customer, those without orders too
  level: error
- sql: select c.name, count(*) as n from customers c join orders o on o.customer_id = c.id group by
    c.name
  question: Orders per customer. Don't drop anyone.
  level: error
- question: The amount ordered, less cash
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select sum(o.amount - coalesce(p.cash, 0)) as rest from orders o join p on p.order_id
    = o.id
  engines:
  - duckdb
  - postgres
  figures: rest is 0 as written, and 50 when corrected.
pass:
- question: For each customer, the orders with their carrier, blank if there is none
  sql: >-
    select c.name, o.id, s.carrier from orders o join customers c on c.id = o.customer_id
    left join shipments s on s.order_id = o.id
- sql: >-
    select c.name, count(*) as n from customers c join orders o on o.customer_id = c.id group
    by c.name
  question: How many orders did each customer place?
- sql: >-
    select c.name, count(*) as n from customers c join orders o on o.customer_id = c.id group
    by c.name
  question: Orders for all customers who have ordered
- sql: >-
    select c.name from customers c join orders o on o.customer_id = c.id group by c.name order
    by count(*) desc limit 1
  question: Which customer has the most orders?
- sql: select m.id, c.name from members m join customers c on c.id = m.sponsor_id
  question: List the members that have a sponsor, and its name
- sql: select m.id from members m join customers c on c.id = m.sponsor_id where c.city = 'Oslo'
  question: List all members sponsored from Oslo
- sql: select o.id, c.name from orders o join customers c on c.id = o.customer_id
  question: List all orders with the customer's name
- sql: select o.id, sum(p.paid) from orders o join payments p on p.order_id = o.id group by
    1
  question: Payments for every order, including those with none
- sql: select m.id, c.name from members m join customers c on c.id = m.sponsor_id
  probed: false
- sql: select m.plan, count(*) as n from members m join visits v on v.member_id = m.id where v.deleted_at
    is null group by m.plan
  question: Show all member plan codes and the number of visits under each plan
- sql: select c.name, count(*) as n from customers c join orders o on o.customer_id = c.id group by
    c.name
  question: The full name of customers and their number of orders
- sql: select c.name, c.city, r.name as referrer from customers c join customers r on r.id = c.referrer_id
  question: Referred customers and their city, blank if not recorded
- sql: select c.id, count(*) as n from customers c join orders o on o.customer_id = c.id group by
    c.id
  question: Show all customer ids and the number of orders of each
- question: List all customers who came through someone, with that one's name
  sql: select c.name, r.name as referrer from customers c join customers r on r.id = c.referrer_id
- question: The amount less cash, on orders that had cash payments
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select sum(o.amount - coalesce(p.cash, 0)) as rest from orders o join p on p.order_id
    = o.id
- question: Take cash off the amount of orders with cash payments
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select sum(o.amount - coalesce(p.cash, 0)) as rest from orders o join p on p.order_id
    = o.id
- question: The amount ordered, less cash
  sql: with p as (select order_id, sum(paid) as cash from payments where method = 'cash' group
    by 1) select sum(o.amount - coalesce(p.cash, 0)) as rest from orders o left join p on p.order_id
    = o.id
