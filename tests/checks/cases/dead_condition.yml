fail:
- sql: select id from orders where status = 'completed' and status = 'refunded'
  level: error
- sql: select id from orders where status <> 'completed' or status <> 'refunded'
- sql: select id from orders where amount between 30 and 10
- sql: select id from orders where due_on >= '2024-02-01' and due_on < '2024-02-01'
- sql: >-
    select case when amount < 30 then 1 when amount between 5 and 9 then 2 end as k from orders
- sql: select id from products p where exists (select 1 from order_items i where i.id = id)
pass:
- sql: select id from orders where amount >= 10 and amount <= 10
  probed: false
- sql: >-
    select case when amount > 10 and id > 2 then 1 when amount > 30 then 2 end as k from orders
- sql: >-
    select case when amount > 10 and status is null then 1 when amount > 30 then 2 end as k from
    orders
- sql: select case when amount > 10 then 1 when amount >= 10 then 2 end as k from orders
