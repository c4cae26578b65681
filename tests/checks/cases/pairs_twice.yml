fail:
- sql: select a.name, b.name as other from customers a, customers b where a.city = b.city and a.id
    <> b.id
  question: Pairs of customers in one city
  figures: It gives 2 rows as written, and 1 when corrected.
pass:
- sql: select a.name, b.name as other from customers a, customers b where a.city = b.city and a.id
    <> b.id
  question: Pairs of customers in one city, in both orders
- sql: select a.name, b.name as other from customers a, customers b where a.city = b.city and a.id
    <> b.id
  question: Each customer's neighbours
