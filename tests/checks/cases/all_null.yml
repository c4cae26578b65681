fail:
- sql: select sum(amount) from orders where amount > 99
  subject: result
- sql: select id, max(try_cast(status as int)) from orders group by 1
  subject: result
pass:
- sql: select id, referrer_id from customers where id = 1
