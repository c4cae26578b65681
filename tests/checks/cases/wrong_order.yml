fail:
- question: 最も高い注文を2件
  sql: select id from orders order by amount limit 2
  understood:
    order: [amount desc]
    limit: 2
  engines: [duckdb, postgres]
  subject: amount
- question: The most recent order
  sql: select id from orders order by ordered_at limit 1
- question: The cheapest order of at least 5
  sql: select id from orders order by amount desc limit 1
- question: List orders, highest first
  sql: select id from orders order by amount
- question: The biggest order
  sql: select id from (select id, rank() over (order by amount) as r from orders) t where r =
    1
- question: Which order is the largest?
  sql: select id from orders limit 1
  subject: ranking
- question: Which order is the largest? Break ties by lowest id.
  sql: select id from orders order by amount, id limit 1
- question: The first two orders
  sql: select id from orders order by ordered_at desc limit 2
- sql: select office from quotes order by win_pct desc limit 1
  question: Welches Büro hat die schlechteste Quote?
- sql: select id from (select id, rank() over (order by amount) as r from orders) as t order by r
    limit 2
  question: The two largest orders
pass:
- question: Highest amount in each status
  sql: select status, max(amount) as highest from orders group by status order by status
  understood:
    grain: [status]
- question: 最も安い注文を2件
  sql: select id from orders order by amount limit 2
  understood:
    order: [amount asc]
    limit: 2
- question: The largest order
  sql: select id from orders order by -amount limit 1
- question: The order that has waited longest
  sql: select id from orders order by ordered_at limit 1
- question: List orders from smallest to largest
  sql: select id from orders order by amount
- question: The largest order, lowest id first on ties
  sql: select id from orders order by amount desc, id limit 1
- question: Show any order
  sql: select id from orders limit 1
- question: The most affordable order
  sql: select id from orders order by amount limit 1
- question: Orders by amount decreasing and status ascending
  sql: select id from orders order by amount desc, status
- sql: select id from visits where deleted_at is null order by minutes limit 1
  question: The top visit for speed
