fail:
- sql: select id from orders where id not in (select order_id from shipments)
  subject: shipments.order_id
  engines: all
  but: [clickhouse]
  figures: It gives 0 rows as written, and 1 when corrected.
- sql: select id from customers where id <> all (select referrer_id from customers)
  subject: customers.referrer_id
- sql: select id from orders where id not in (1, null)
  subject: the list for orders.id
pass:
- sql: select order_id from payments where order_id not in (select id from orders)
  probed: false
- sql: >-
    select id from orders where id not in (select order_id from shipments where order_id is
    not null)
  probed: false
- sql: select id from customers where id not in (select customer_id from orders)
  probed: true
