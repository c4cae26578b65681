fail:
- sql: select id from orders where status = 'completed' and status = 'refunded'
  level: error
- sql: select id from orders where status <> 'completed' or status <> 'refunded'
- sql: select id from orders where amount between 30 and 10
- sql: select id from orders where due_on >= '2024-02-01' and due_on < '2024-02-01'
- sql: >-
    select case when amount < 30 then 1 when amount between 5 and 9 then 2 end as k from orders
- sql: select id from products p where exists (select 1 from order_items i where i.id = id)
- sql: select name from customers where exists (select 1 from orders o where o.amount > 30)
  level: doubt
  subject: orders
- sql: select name from customers where id in (select id from shipments)
  level: error
- sql: select count(case when status = 'refunded' then 1 end) / count(*) as share from orders
    where status = 'refunded'
  level: doubt
pass:
- sql: select id from orders where amount >= 10 and amount <= 10
  probed: false
- sql: >-
    select case when amount > 10 and id > 2 then 1 when amount > 30 then 2 end as k from orders
- sql: >-
    select case when amount > 10 and status is null then 1 when amount > 30 then 2 end as k from
    orders
- sql: select case when amount > 10 then 1 when amount >= 10 then 2 end as k from orders
- sql: select name from customers c where exists (select 1 from orders o where o.customer_id =
    c.id and o.amount > 30)
- sql: select name from customers where id in (select id from members)
- sql: select name from customers where exists (select 1 from shipments where order_id = id)
- sql: select count(case when status = 'refunded' then 1 end) / (select count(*) from orders)
    as share from orders where status = 'refunded'
