fail:
- sql: select 3 as n
  question: Number of customers
pass:
- sql: select 3 as n
