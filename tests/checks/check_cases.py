"""Queries on the store, with what the checks must find in each."""

ITEMS = "orders o join order_items i on i.order_id = o.id"
JANUARY = "select count(*) as n from orders where ordered_at"

# Each needs a probe of another build, so these run on every engine.
PORTABLE = {
    f"select sum(o.amount) as total from {ITEMS}": ["fan_out:orders.amount"],
    f"with j as (select o.amount, i.quantity from {ITEMS}) select avg(amount) as mean from j": [
        "fan_out:orders.amount"
    ],
    "select sum(p.paid) as total from payments p join order_items i on i.order_id = p.order_id": [
        "fan_out:payments.paid"
    ],
    "select o.id, p.title from orders o, products p where o.amount > 10": [
        "cross_join:orders, products"
    ],
    "select id from orders where id not in (select order_id from shipments)": [
        "not_in_nulls:shipments.order_id"
    ],
    f"{JANUARY} between '2024-01-01' and '2024-01-31'": ["last_day:orders.ordered_at"],
    "select id from customers where city = 'Zurich'": ["missing_value:customers.city=Zurich"],
    "select id from customers where lower(city) = 'Oslo'": ["missing_value:customers.city=Oslo"],
    "select o.id from orders o join customers c on o.amount = c.id": [
        "wrong_join:customers.id=orders.amount"
    ],
}
FAULTY = {
    f"select o.id, sum(o.amount) from {ITEMS} group by 1": "fan_out:orders.amount",
    f"select o.status, sum(o.amount) from {ITEMS} group by all": "fan_out:orders.amount",
    f"select o.status, sum(o.amount) from {ITEMS} group by rollup (1)": "fan_out:orders.amount",
    f"select count(o.id) from {ITEMS}": "fan_out:orders",
    f"select count(*) as order_count from {ITEMS}": "fan_out:orders",
    f"select sum(coalesce(o.amount, 0)) / 100 from {ITEMS}": "fan_out:orders.amount",
    f"select sum(case when i.quantity > 1 then o.amount else 0 end) from {ITEMS}": (
        "fan_out:orders.amount"
    ),
    f"select sum(x) from (select y as x from (select o.amount * 2 as y from {ITEMS}))": (
        "fan_out:orders.amount"
    ),
    "with orders as (select * from {{ ref('orders') }}), items as (select * from order_items) "
    "select sum(amount) from orders join items on items.order_id = orders.id": (
        "fan_out:orders.amount"
    ),
    "with t as (select order_id, sum(paid) as paid from payments group by 1) "
    "select sum(paid) from t join order_items using (order_id)": "fan_out:paid",
    "select sum(i.quantity * p.price) from order_items i join products p on p.id = i.product_id "
    "join payments y on y.order_id = i.order_id": "fan_out:order_items.quantity, products.price",
    f"select count(*) from {ITEMS} join payments p on p.order_id = o.id": "fan_out:order_items",
    f"select (select sum(o.amount) from {ITEMS} where o.customer_id = c.id) from customers c": (
        "fan_out:orders.amount"
    ),
    "select sum(o.amount) from orders o, unnest([1, 2]) as t(n)": "fan_out:orders.amount",
    "select o.id from orders o join customers c on c.id "
    "= o.id": "wrong_join:customers.id=orders.id",
    "select o.id from orders o join products p on p.id = o.id": "wrong_join:orders.id=products.id",
    "select id from products where id in (select order_id from order_items)": (
        "wrong_join:order_items.order_id=products.id"
    ),
    "select i.id from order_items i join payments p on p.order_id = i.id": (
        "wrong_join:order_items.id=payments.order_id"
    ),
    "select o.id from orders o join products p on 1 = 1": "cross_join:orders, products",
    "select id from customers where id <> all (select referrer_id from customers)": (
        "not_in_nulls:customers.referrer_id"
    ),
    "select id from orders where id not in (1, null)": "not_in_nulls:the list for orders.id",
    f"{JANUARY} <= date '2024-01-31'": "last_day:orders.ordered_at",
    f"{JANUARY} = '2024-01-31'": "last_day:orders.ordered_at",
    "select id from orders where due_on >= '2024-01-01' and due_on < '2024-01-31'": (
        "last_day:orders.due_on"
    ),
    "select id from orders "
    "where status in ('completed', 'done')": "missing_value:orders.status=done",
    "select id from orders where status <> 'Refunded'": "missing_value:orders.status=Refunded",
    "select case status when 'done' then 1 else 0 end "
    "from orders": "missing_value:orders.status=done",
    "with o as (select status as state from orders) select count(*) from o where 'done' = state": (
        "missing_value:orders.status=done"
    ),
    "select id from products where title like '%tea%'": "missing_value:products.title=%tea%",
    "select sum(amount) from orders where amount > 99": "all_null:result",
    "select id, max(try_cast(status as int)) from orders group by 1": "all_null:result",
}
PROVEN_BY_KEYS = [
    "select status, sum(amount) from orders group by status",
    "select c.city, sum(o.amount) from customers c left join orders o on o.customer_id "
    "= c.id group by 1",
    f"select count(*), count(distinct o.id), max(o.amount), sum(i.quantity) from {ITEMS}",
    f"select sum(i.quantity * p.price) from {ITEMS} join products p on p.id = i.product_id",
    f"select sum(case when o.status is null then 0 else i.quantity end) from {ITEMS}",
    f"select o.id, avg(o.amount), count(o.id) from {ITEMS} group by o.id",
    f"select i.id, sum(o.amount) from {ITEMS} group by i.id",
    "with t as (select order_id, sum(paid) as paid from payments group by 1) "
    "select sum(o.amount), sum(t.paid) from orders o join t on t.order_id = o.id",
    "select sum(amount) from orders o join (select distinct order_id "
    "from payments) p on p.order_id = o.id",
    "select sum(amount) from orders o join (select order_id, row_number() over (partition by "
    "order_id order by paid) as n from payments) p on p.order_id = o.id and p.n = 1",
    "select sum(amount) from orders o semi join payments p on p.order_id = o.id",
    "select sum(amount) from orders o where exists (select 1 from payments p "
    "where p.order_id = o.id)",
    f"select sum(amount) from (select distinct o.id, o.amount from {ITEMS})",
    "select o.amount / t.total from orders o cross join (select sum(amount) as total "
    "from orders) t",
    "select o.id from orders o, customers c where o.customer_id = c.id",
    "select c.name, r.name from customers c join customers r on r.id = c.referrer_id",
    "select i.id from order_items i join payments p on p.order_id = i.order_id",
    "select o.id, n from orders o cross join range(3) t(n)",
    "with pairs as (select c.id as c, p.id as p from customers c cross join products p) "
    "select c, p from pairs left join order_items i on i.product_id = pairs.p",
    "select order_id from payments where order_id not in (select id from orders)",
    "select id from orders where id not in (select order_id from shipments "
    "where order_id is not null)",
    "select id from orders where due_on between '2024-01-01' and '2024-01-31'",
    f"{JANUARY} >= '2024-01-01' and ordered_at < '2024-02-01'",
    "select id from orders where status = 'completed'",
    "select amount / 3 from orders",
    "select count(distinct o.id) / count(distinct p.id) from orders o, products p",
    "with recursive n as (select 1 as i union all select i + 1 from n "
    "where i < 3) select sum(i) from n",
]
CLEARED_BY_DATA = [
    "select sum(o.amount) from orders o join shipments s on s.order_id = o.id",
    f"select i.product_id, sum(o.amount) from {ITEMS} group by 1",
    f"select sum(o.amount) from {ITEMS} where i.product_id = 1",
    f"select sum(o.amount) filter (where i.product_id = 1) from {ITEMS}",
    f"select sum(case when i.product_id = 1 then o.amount else 0 end) from {ITEMS}",
    "select sum(p.paid) from payments p left join shipments s on s.order_id = p.order_id",
    "select o.id from orders o, products p where p.title = 'Tea'",
    "select id from customers where id not in (select customer_id from orders)",
    f"{JANUARY} <= '2024-01-30'",
    "select id from orders where status <> 'lost'",
    "select id from customers where city in ('Zurich', 'Zürich')",
    "select id from products where title like 'T%' or upper(title) = 'JAM'",
]
