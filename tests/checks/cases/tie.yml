fail:
- sql: select product_id from order_items group by product_id order by count(*) limit 1
  message: 2 rows tie on count(*), and the limit keeps 1 by chance.
  engines: all
- sql: select product_id from order_items group by product_id order by count(*) desc limit
    2
  message: 2 rows tie on count(*), and the limit keeps 1 by chance.
  engines: all
- sql: >-
    select a.id as n from order_items a join order_items b on b.order_id = a.order_id group
    by a.id, b.id order by count(*) desc limit 1
  message: All 17 rows have the same count(*), so the order ranks nothing.
  engines: all
pass:
- sql: select product_id from order_items group by product_id order by count(*) limit 2
  engines: all
- sql: select product_id from order_items group by product_id order by count(*) desc limit
    1
  engines: all
- sql: >-
    select product_id from order_items group by product_id order by count(*), product_id limit
    1
  engines: all
- sql: select quantity from order_items order by quantity limit 1
  engines: all
