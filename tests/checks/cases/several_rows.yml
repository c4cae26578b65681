fail:
- sql: >-
    select id from orders where customer_id = (select id from customers where city = 'Oslo')
  subject: customers.id
  engines:
  - sqlite
pass:
- sql: >-
    select id from orders where customer_id = (select id from customers where city = 'Zürich')
  engines:
  - sqlite
