import duckdb
import pytest

from ssev_dbt.core.errors import Refused, Unparsable
from ssev_dbt.sql.transpile.port import port, ports_from_other_dialects
from tests.sql.catalogs import ORDERS, guard


@pytest.fixture(scope="module")
def run():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(f"""
            attach ':memory:' as db; create schema db.shop;
            create table db.shop.fct_orders ({ORDERS});
            insert into db.shop.fct_orders values
                (1, 1, 7, 'paid', null, '2024-03-05'), (2, 1, null, 'new', 'x', '2023-01-01')""")
        yield lambda text: database.execute(guard().admit(text).sql).fetchall()


def test_port_keeps_refs_comments_and_literals():
    text = "select top 1 '{{ x }}' /* why */ from {{ ref('customers', v=2) }} c"
    assert port(text, "tsql", "duckdb") == (
        "SELECT '{{ x }}' /* why */ FROM {{ ref('customers', v=2) }} AS c LIMIT 1"
    )
    with pytest.raises(Unparsable):
        port("select (", "tsql", "duckdb")


def test_port_keeps_the_division_of_whole_numbers(run):
    text = "select amount / 2, -amount / 2, amount / 2.0, 2 * amount / 4 from orders where id = 1"
    assert run(port(text, "postgres", "duckdb", guard().catalog)) == [(3, -3, 3.5, 3)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("select ifnull(`note`, 'none') from `orders` where id = 1", "none"),
        ("select top 1 [amount] from orders order by amount", 7),
        ("select isnull(note, 'none') from orders where id = 1", "none"),
        ("select date_format(updated_at, '%Y-%m') from orders where id = 1", "2024-03"),
        ("select id from orders where updated_at > date_sub('2024-03-06', interval 5 day)", 1),
        ("select safe_divide(amount, 2) from orders where id = 1", 3.5),
        ("select iff(id = 1, 'a', 'b') from {{ ref('orders') }} where id = 1", "a"),
        ("select datediff(updated_at, '2024-03-01') from orders where id = 1", 4),
        ("select date_diff(updated_at, date '2024-03-01', day) from orders where id = 1", 4),
        ("select to_char(updated_at, 'YYYY') from orders where id = 1", "2024"),
        ("select id from orders order by id limit 1, 1", 2),
    ],
)
def test_the_first_reading_that_runs_is_right(run, text, value):
    for reading in ports_from_other_dialects(text, "duckdb"):
        try:
            rows = run(reading)
        except (Refused, duckdb.Error):
            continue
        assert rows == [(value,)]
        return
    pytest.fail("No reading ran.")


def test_sqlite_dates_are_rescued_for_postgres():
    assert (
        "TO_CHAR("
        in ports_from_other_dialects("select strftime('%Y', updated_at) from orders", "postgres")[0]
    )


@pytest.mark.parametrize(
    "text",
    [
        "select top 1 id into t from orders",
        "select `id` from orders for update",
        "select `id` from orders; drop table orders",
        "delete from `orders`",
        "select nope, year(updated_at), amount::int / 2 from orders where note = '`'",
        "Sorry, I can't.",
    ],
)
def test_nothing_rescues_a_write_or_the_target_s_own_sql(text):
    assert list(ports_from_other_dialects(text, "duckdb")) == []


@pytest.mark.parametrize(
    "text",
    [
        "select concat(`note`, 'x') from orders",
        "select log(`amount`) from orders",
        "select top 1 avg(amount) from orders",
        "select top 1 cast(amount / 2.0 as int) from orders",
        "select greatest(`amount`, id) from orders",
        "select date_trunc(updated_at, week) from orders",
        "select week(`updated_at`) from orders",
        "select split(`note`, 'x')[1] from orders",
        "select `id` from orders where note = 'a\\nb'",
    ],
)
def test_what_the_dialects_read_apart_is_left_to_the_model(text):
    assert ports_from_other_dialects(text, "duckdb", guard().catalog) == []


def test_a_rescue_keeps_the_target_s_division_and_ports_a_pattern(run):
    assert ports_from_other_dialects("select `amount` / 2 from orders", "postgres") == [
        'SELECT "amount" / 2 FROM orders'
    ]
    reading = ports_from_other_dialects(
        "select to_char(updated_at, 'Mon DD') from orders where id = 1", "duckdb"
    )[0]
    assert run(reading) == [("Mar 05",)]


def test_a_quoted_name_never_becomes_a_string():
    assert ports_from_other_dialects('select `id`, "nope" from orders', "duckdb") == [
        'SELECT "id", "nope" FROM orders'
    ]
    readings = list(
        ports_from_other_dialects('select ifnull("nope", 0) || note from orders', "postgres")
    )
    assert readings
    assert all('"nope"' in reading and " OR " not in reading for reading in readings)
