fail:
- sql: select name from customers order by referrer_id desc limit 1
  engines: [postgres]
  subject: customers.referrer_id
- sql: select * from (select name, referrer_id from customers order by 2 desc limit 1) t
  engines: [postgres]
pass:
- sql: select name from customers order by referrer_id desc, id limit 1
  probed: false
- sql: select name from customers order by referrer_id desc nulls first limit 1
  engines: [duckdb, postgres]
- sql: select amount from orders order by amount desc limit 1
  engines: [postgres]
  probed: false
