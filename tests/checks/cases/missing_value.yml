fail:
- sql: select id from customers where city = 'Zurich'
  subject: customers.city=Zurich
  engines: all
- sql: select id from customers where lower(city) = 'Oslo'
  subject: customers.city=Oslo
  engines: all
- sql: select id from orders where status in ('completed', 'done')
  question: Which orders are completed or sent back?
  subject: orders.status=done
- sql: select id from orders where status <> 'Refunded'
  subject: orders.status=Refunded
- sql: select case status when 'done' then 1 else 0 end from orders
  subject: orders.status=done
- sql: >-
    with o as (select status as state from orders) select count(*) from o where 'done' = state
  subject: orders.status=done
- sql: select id from products where title like '%tea%'
  subject: products.title=%tea%
- sql: select count(*) from orders where customer_id = 'Ada'
  subject: orders.customer_id=Ada
  engines:
  - sqlite
- sql: select id from orders where status in ('completed', 'Refunded')
  subject: orders.status=Refunded
- sql: select id from products where title like '%tea%' or title like 'J%'
  subject: products.title=%tea%
pass:
- sql: >-
    select sum(case when method = 'card' then paid end), sum(case when method = 'voucher' then
    paid end) from payments
- sql: select count(*) from customers where city = 'Lisbon'
  question: Do we have any customers in Lisbon?
- sql: select id from orders where status = 'completed'
  probed: false
- sql: select id from orders where status <> 'lost'
  probed: true
- sql: select id from customers where city in ('Zurich', 'Zürich')
  probed: true
- sql: select id from products where title like 'T%' or upper(title) = 'JAM'
  probed: true
- sql: select count(*) from orders where customer_id = '1'
  engines:
  - sqlite
- sql: select id from products where title ilike '%tea%' or title ilike '%chai%'
  question: Which products are tea or chai?
- sql: select id from orders where status in ('completed', 'done')
  probed: true
- sql: select id from orders where status = 'completed' or status = 'done'
  question: Which orders are finished?
- sql: select id from customers where city not in ('Oslo', 'Bergen')
  probed: true
- sql: select id from customers where city in ('Oslo', 'Bergen')
  question: Customers in Oslo or Bergen
