fail:
- question: How many customers are shipped to?
  sql: select count(*) from customers c join shipments s on s.carrier = c.city
  message: No value of customers.city is in shipments.carrier, so they match no row.
  engines: all
- question: Each customer's carrier
  sql: select c.name, s.carrier from customers c left join shipments s on s.carrier = c.city
- sql: select name from customers where city in (select carrier from shipments)
pass:
- sql: select o.id from orders o join shipments s on s.order_id = o.id where o.amount > 99
  engines: all
- sql: select o.id, s.carrier from orders o left join shipments s on s.order_id = o.id
  probed: false
- sql: select c.name, s.carrier from customers c left join shipments s on s.carrier = c.city
