fail:
  - question: How many big tickets are there?
    sql: select count(*) as n from orders
    engines: all
    subject: orders where amount >= 25
  - question: What share of orders are big tickets?
    sql: select avg(case when amount > 25 then 1.0 else 0 end) as share from orders
  - question: Big tickets by city
    sql: |
      select c.city, count(o.id) from customers c left join orders o on o.customer_id = c.id
      group by c.city
pass:
  - question: How many big tickets are there?
    sql: select count(*) from orders where amount > 24
    engines: all
  - question: What share of orders are big tickets?
    sql: select avg(case when amount < 25 then 0 else 1.0 end) as share from orders
  - question: How many big tickets are over 30?
    sql: select count(*) from orders where amount > 30
