"""SQL as keyboards, editors and escaping leave it is retyped, or refused. It never runs as is."""

import pytest

from ssev_dbt.core.catalog import Catalog, Column
from ssev_dbt.core.errors import Unparsable
from ssev_dbt.sql.guard import Guard
from tests.support.lab import model

ORDERS = model("orders", *map(Column, ("a", "b", "café", "金額（円）", "ре\u0438\u0306с")))


def guard(dialect="duckdb"):
    return Guard(Catalog(dialect, (ORDERS,)))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("a −1", "a -1"),
        ("a ×2", "a *2"),
        ("a ，b", "a ,b"),
        ("count（*）", "count(*)"),
        ("a ≥ 1", "a >= 1"),
        ("‘x ，y’, “a”", "'x ，y', \"a\""),
        ("a\xa0+\u3000b, '\xa0’\u200b'", "a + b, '\xa0’\u200b'"),
        ("a \u200b", "a "),
        ("a\ufeff, b", "a, b"),
        ("a &gt;= 1", "a >= 1"),
        ("a,\\nb", "a,\nb"),
        ("\\*", "*"),
        ("cafe\u0301, 'cafe\u0301'", "café, 'cafe\u0301'"),
        ('"cafe\u0301"', '"café"'),
        ("рейс", "ре\u0438\u0306с"),
        # These have no sure meaning.
        ("a –1", None),
        ("a —b", None),
        ("a -−1", None),
        ("a ²", None),
        ("a ー1", None),
        ("1０", None),
        ("1，000", None),
        ("a \u3164", None),
        ("a、b", None),
        ("a\u200bb", None),
        ("‘it’s’", None),
        ("a &gt; 1, 'R&amp;D'", None),
        ("&#39;x&#39;", None),
        ("1 -- all\\nwhere a > 1", None),
    ],
)
@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "sqlite"])
def test_is_refused_and_retyped_where_sure(dialect, typed, plain):
    text = f"select {typed} from orders"
    with pytest.raises(Unparsable, match="not plain SQL"):
        guard(dialect).admit(text)
    assert guard(dialect).typography.retyped(text) == (plain and f"select {plain} from orders")


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("duckdb", "select café, 金額（円）, a as 売上１, a as итог, a as राशि from orders"),
        ("duckdb", "select a as نام\u200cها, a as 顧客・区分, a as price_€, a as m² from orders"),
        ("duckdb", "select a as \"a − b\", '&gt; ‘x’ \\n' from orders -- it’s — fine"),
        ("duckdb", "select $t$ it's − $t$ /* ， */ from orders"),
        ("duckdb", "select a -- split on \\n and trim\nfrom orders"),
        ("bigquery", "select '''it's −''', \"cafe\u0301\" from orders"),
        ("sqlite", "select a as [a − b] from orders"),
    ],
)
def test_names_strings_and_comments_are_left_alone(dialect, text):
    assert guard(dialect).admit(text).text == text
    assert guard(dialect).typography.retyped(text) is None
