fail:
- sql: select o.id from orders o join customers c on o.amount = c.id
  subject: customers.id=orders.amount
  engines: all
- sql: select o.id from orders o join customers c on c.id = o.id
  subject: customers.id=orders.id
- sql: select o.id from orders o join products p on p.id = o.id
  subject: orders.id=products.id
- sql: select id from products where id in (select order_id from order_items)
  subject: order_items.order_id=products.id
- sql: select i.id from order_items i join payments p on p.order_id = i.id
  subject: order_items.id=payments.order_id
pass:
- sql: select c.name, r.name from customers c join customers r on r.id = c.referrer_id
  probed: false
- sql: select i.id from order_items i join payments p on p.order_id = i.order_id
  probed: false
