fail:
- question: Each customer's latest status
  sql: select customer_id, status from (select customer_id, status, row_number() over (partition
    by customer_id order by customer_id) as n from orders) as numbered where n = 1
  message: The rows of each orders.customer_id are numbered by chance.
  engines: all
- question: Each customer's first status
  sql: select customer_id, status from orders qualify row_number() over (partition by customer_id)
    = 1
pass:
- question: Each customer's latest order time
  sql: select customer_id, any_value(customer_id) as c, max(ordered_at) as latest from orders
    group by 1
- question: Which customers have ordered?
  sql: select customer_id from orders qualify row_number() over (partition by customer_id) = 1
- question: Each customer's latest status
  sql: select customer_id, status from orders qualify row_number() over (partition by customer_id
    order by ordered_at desc) = 1
- question: Each customer's latest order time, and any one status
  sql: select customer_id, max(ordered_at) as latest, any_value(status) as status from orders
    group by 1
