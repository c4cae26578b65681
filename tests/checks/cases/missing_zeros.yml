fail:
- sql: select customer_id, count(*) as n from orders where amount > 5 group by customer_id
  question: Orders over 5 for each customer, including those with none
  level: error
  figures: It gives 2 rows as written, and 3 when corrected.
  engines: [duckdb, postgres, sqlite]
- sql: select customer_id from orders group by 1 order by count(*) limit 1
  question: Which customer has the fewest orders?
  level: doubt
pass:
- sql: select customer_id, count(*) from orders group by 1
  question: How many orders has each customer placed?
- sql: select customer_id from orders group by 1 having count(*) < 2
  question: Which customers have at least one order but fewer than 2?
- sql: select customer_id, count(*) from orders where customer_id < 3 group by 1
  question: Orders for each customer below 3, including those with none
- sql: select order_id, count(*) from order_items group by 1
  question: Items for each order, including those with none
