fail:
- sql: select "nmae" from customers
  subject: nmae
  engines:
  - sqlite
pass:
- sql: select id from customers where city = "Oslo"
  engines:
  - sqlite
