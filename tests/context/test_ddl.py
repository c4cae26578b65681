import duckdb
import sqlglot
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ssev_dbt.context.ddl import ddl, parents_first, without_outside_keys
from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, LeftOut, Table

USERS = Table("u", "users", columns=(Column("id", "int"),), unique_keys=(("id",),))
ORDERS = Table(
    "o",
    "orders",
    description="One row\nan order.",
    columns=(
        Column("id", "int", not_null=True),
        Column("user_id", "int", not_null=True),
        Column("status", "text", "Where it is", accepted_values=("new", "won't ship")),
        Column("stars", "int", accepted_values=("1", "2")),
    ),
    unique_keys=(("ID",), ("user_id", "stars")),
    foreign_keys=(ForeignKey(("user_id",), "u", ("id",)),),
)
SHOP = Catalog("duckdb", (USERS, ORDERS))


def alone(*columns, dialect="duckdb", **fields):
    table = Table("t", "t", columns=columns, **fields)
    return ddl(table, Catalog(dialect, (table,)))


def test_everything_known_is_shown_and_is_valid_sql():
    text = ddl(ORDERS, SHOP, {"stars": "mostly 2"}, omitted_columns=3)
    assert text.splitlines() == [
        "-- One row an order.",
        "CREATE TABLE orders (",
        "  id int PRIMARY KEY,",
        "  user_id int NOT NULL REFERENCES users(id),",
        "  status text, -- Where it is; one of 'new', 'won''t ship'",
        "  stars int, -- one of 1, 2; mostly 2",
        "  UNIQUE (user_id, stars)",
        "  -- 3 more not shown",
        ");",
    ]
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(ddl(USERS, SHOP) + text)


def test_a_key_of_several_columns_is_shown_only_whole():
    table = replace(ORDERS, foreign_keys=(ForeignKey(("user_id", "stars"), "u", ("a", "b")),))
    assert "FOREIGN KEY (user_id, stars) REFERENCES users(a, b)" in ddl(table, SHOP)
    assert "stars" not in ddl(replace(table, columns=table.columns[:3]), SHOP)


def test_a_table_that_is_not_shown_is_not_named():
    assert "users" not in ddl(ORDERS, Catalog("duckdb", (ORDERS,), (LeftOut(USERS, "excluded"),)))
    assert "users" not in ddl(without_outside_keys([ORDERS])[0], SHOP)
    assert "users" in ddl(without_outside_keys([ORDERS, USERS])[0], SHOP)


def test_accepted_values_of_personal_columns_are_never_shown():
    column = Column("faith", accepted_values=("canary",))
    assert "canary" in alone(column)
    assert "canary" not in alone(replace(column, personal=True))
    assert "canary" not in alone(column, personal=True)
    assert "'new'" not in ddl(ORDERS, SHOP, is_personal=lambda _, name: name == "status")
    assert "one of" not in ddl(ORDERS, SHOP, accepted_values=False)


def test_long_text_is_cut_and_a_cut_list_says_so():
    values = tuple(f"v{n:03}" for n in range(500))
    text = alone(Column("c", "text", "word " * 999, values), description="word " * 999)
    assert len(text) < 2100
    assert "'v049', and 450 more" in text


def test_snowflake_names_are_quoted_only_where_needed():
    columns = (Column("OrderID", "INT"), Column("ORDER", "INT"), Column("AMOUNT", "INT"))
    text = alone(*columns, dialect="snowflake", unique_keys=(("amount",),))
    assert text.splitlines()[1:4] == [
        '  "OrderID" INT,',
        '  "ORDER" INT,',
        "  amount INT PRIMARY KEY",
    ]


def test_bigquery_paths_arrays_and_partition_filters_survive():
    text = alone(
        Column("billing.city", "STRING"),
        Column("shipping.order", "STRING"),
        Column("tags", "ARRAY<STRING>"),
        dialect="bigquery",
        required_filter="event_day",
    )
    for part in ("billing.city STRING", "shipping.`order` STRING", "tags ARRAY<STRING>"):
        assert part in text
    assert "must filter on the partition column event_day" in text


@given(st.lists(st.sampled_from([*"\n\r\u2028\x85\x1b`';) a", "*/", "```", "drop"])).map("".join))
def test_untrusted_text_stays_in_its_comment(text):
    table = Table("t", "t", description="x" + text, columns=(Column("c", "int", text, (text,)),))
    shown = ddl(table, Catalog("duckdb", (table,)), {"c": text})
    assert len(shown.splitlines()) == 4 and "```" not in shown
    statements = [tree.sql(comments=False) for tree in sqlglot.parse(shown, "duckdb")]
    assert statements == ["CREATE TABLE t (c INT)"]


def test_a_short_name_needs_no_quotes_on_snowflake():
    text = ddl(ORDERS, replace(SHOP, dialect="snowflake"))
    assert "CREATE TABLE orders (" in text and "REFERENCES users(" in text


def test_a_table_comes_after_those_that_it_refers_to():
    def table(name, *parents):
        return Table(
            name, name, foreign_keys=tuple(ForeignKey(("k",), p, ("id",)) for p in parents)
        )

    given = [table("a", "c", "unshown"), table("b"), table("c", "d", "c"), table("d")]
    assert [each.name for each in parents_first(given)] == ["d", "c", "a", "b"]
    circle = [table("a", "b"), table("b", "a")]
    assert [each.name for each in parents_first(circle)] == ["b", "a"]
