fail:
- sql: >-
    with picked as (select o.id from orders o where o.status = 'completed' union all select id
    from orders where amount > 20) select count(*) as n from picked
  figures: n is 4 as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select count(*) from (select order_id from payments union all select order_id from order_items) t
  question: How many orders have a payment or an item?
pass:
- sql: >-
    select o.id from orders o semi join shipments s on s.order_id = o.id where o.amount > 5
    union all select id from orders where amount > 30
  probed: false
- sql: select id from orders where amount < 20 union all select id from orders where amount > 20
  probed: true
- sql: >-
    select id, 'large' as tag from orders where amount > 20 union all select id, 'first' from
    orders where customer_id = 1
  probed: false
- sql: select id from orders where amount > 5 union select id from orders where amount > 20
  probed: false
- sql: >-
    select count(distinct id) from (select id from orders where amount > 5 union all select id
    from orders where amount > 20) as t
  probed: true
