fail:
- sql: with a as (select id, customer_id from orders where id = 1), b as (select customer_id,
    id from (select id + 1 as id, id as customer_id from customers) as c) select * from a union
    all select * from b
  message: The sides of a UNION give id, customer_id in different places.
  engines: all
pass:
- sql: select id, referrer_id from customers union all select referrer_id, id from customers
- sql: select id, amount from orders union all select order_id, paid from payments
