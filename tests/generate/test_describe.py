import pytest

from ssev_dbt.generate.describe import describe
from ssev_dbt.generate.difference import difference
from ssev_dbt.sql.guard import Guard
from tests.support.store import store_catalog

admit = Guard(store_catalog("duckdb")).admit
TOTAL = "select sum(amount) from orders"
BUYERS = "select c.name from customers c {} orders o on o.customer_id = c.id"


def test_describes_each_step():
    query = admit(
        """with sales as (select * from orders),
        paid as (select * from sales where status <> 'refunded')
        select c.city, sum(p.amount) as total
        from customers c left join paid p on p.customer_id = c.id and p.due_on >= date '2024-01-01'
        group by 1 having count(*) > 2 order by total desc limit 5"""
    )
    assert describe(query) == [
        "In paid: reads orders; leaves out orders whose status is 'refunded'.",
        "Joins customers to orders on customers.id = orders.customer_id.",
        "Also keeps customers with no match in orders.",
        "Keeps only orders whose due_on is on or after '2024-01-01'.",
        "Keeps only groups whose number of rows is above 2.",
        "Groups by city.",
        "Counts rows.",
        "Takes the sum of amount.",
        "Sorts by the sum of amount, highest first.",
        "Keeps the first 5 rows.",
    ]


@pytest.mark.parametrize(
    ("sql", "step"),
    [
        (
            "select sum(amount) / 100.0 as dollars from orders",
            "Computes dollars as sum(amount) / 100.0.",
        ),
        (
            "select (select sum(paid) from payments) - sum(amount) as owed from orders",
            "Computes owed as (a value from payments) - sum(amount).",
        ),
        (
            "select count(*) filter (where amount > 9), count(*) from orders",
            "Counts rows where amount > 9 and rows.",
        ),
        (
            "select sum(amount) filter (where status = 'lost') from orders",
            "Takes the sum of amount where status = 'lost'.",
        ),
        (
            "select c.id from customers c join customers referrer on referrer.id = c.referrer_id",
            "Joins customers (as c) to customers (as referrer) on c.referrer_id = referrer.id.",
        ),
        (
            "with a as (select status, count(*) n from orders group by 1), "
            "b as (select status, max(id) m from orders group by 1) "
            "select n, m from a join b on a.status = b.status",
            "Joins a to b on a.status = b.status.",
        ),
        (
            "select count(distinct policy_id) from (select id as policy_id from payments, orders "
            "union all select 1) t",
            "Counts distinct policies.",
        ),
    ],
)
def test_a_step_tells_arithmetic_filtered_aggregates_and_which_side_is_which(sql, step):
    assert step in describe(admit(sql))


@pytest.mark.parametrize(
    ("unit", "step"), [("month", "Groups by month of due_on."), ("hour", "Groups by CAST(")]
)
def test_a_cast_that_changes_no_period_is_left_unsaid(unit, step):
    query = admit(f"select date_trunc('{unit}', due_on)::date, count(*) from orders group by 1")
    assert describe(query)[1].startswith(step)


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (
            TOTAL,
            f"{TOTAL} o where o.status != 'refunded'",
            "leaves out orders whose status is 'refunded'",
        ),
        (
            f"{TOTAL} where status not in ('refunded')",
            TOTAL,
            "includes orders whose status is 'refunded'",
        ),
        (
            f"{TOTAL} where status = 'placed'",
            f"{TOTAL} where 'lost' = status",
            "keeps only orders whose status is 'lost' instead of 'placed'",
        ),
        (
            "select count(*) from orders",
            "select count(distinct customer_id) from orders",
            "counts distinct customers instead of rows",
        ),
        (
            "select count(*) from orders",
            "select count(*) from order_items",
            "reads order_items instead of orders",
        ),
        (
            TOTAL,
            "select avg(amount) from orders",
            "takes the average amount instead of the sum of amount",
        ),
        (
            BUYERS.format("join"),
            BUYERS.format("left join"),
            "keeps customers with no match in orders",
        ),
        (
            BUYERS.format("left join") + " and o.amount > 1",
            BUYERS.format("left join") + " where o.amount > 1",
            "leaves out customers with no match in orders",
        ),
        ("select id from orders", "select id, status from orders", "also shows status"),
        (
            "select id from orders limit 3",
            "select id from orders limit 5",
            "keeps the first 5 rows instead of 3",
        ),
        (TOTAL, "SELECT SUM(o.amount) FROM orders AS o", ""),
    ],
)
def test_difference(a, b, words):
    assert difference(admit(a), admit(b)) == words


ODD = [
    "select 1",
    "(select 1) union all (select 2) order by 1",
    "select * from (values (1), (2)) t(n)",
    "select nope from orders o, orders o",
    "select count() from orders order by all",
    "select * from orders pivot (sum(amount) for status in ('placed'))",
    "select * from (orders o join customers c on c.id = o.customer_id) where not (true or null)",
    "select id from orders o, lateral (select o.amount as a) l, unnest([1]) "
    "where id in () fetch first row only",
    "select id from orders full join payments on true group by grouping sets ((), (id))",
]


@pytest.mark.parametrize("sql", ODD)
def test_odd_queries_still_get_words(sql):
    assert all(line.endswith(".") for line in describe(admit(sql)))
    assert difference(admit(TOTAL), admit(sql))
