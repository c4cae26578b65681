import re

import pytest

from ssev_dbt.context.selection import select_tables
from ssev_dbt.core.catalog import LeftOut, Metric
from ssev_dbt.core.errors import UsageError
from tests.support.retrieval import catalog_of, table


def model(name, folder, *parents, package="shop", **fields):
    path = f"models/{folder}/{name}.sql"
    node = f"model.{package}.{name}"
    return table(name, id=node, package=package, path=path, parents=parents, **fields)


CATALOG = catalog_of(
    table("raw", kind="source", package="shop", refs=(("source", "app", "orders"),)),
    model("stg_orders", "staging", "raw", tags=("daily",)),
    model("orders", "marts/core", "model.shop.int_paid", tags=("daily", "finance")),
    model("report", "marts", "model.shop.orders", "model.fx.rates", materialized="view"),
    model("rates", "money", package="fx"),
    left_out=(LeftOut(model("int_paid", "staging", "model.shop.stg_orders"), "unbuilt"),),
    metrics=(Metric("revenue", "sum(amount)", tables=("model.shop.orders",)),),
    stamp="1",
)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("orders", "orders"),
        ("*orders", "stg_orders orders"),
        ("orders rates", "orders rates"),
        ("tag:daily", "stg_orders orders"),
        ("tag:daily,tag:fin*", "orders"),
        ("path:models/marts", "orders report"),
        ("./models/marts/core/", "orders"),
        ("models\\staging", "stg_orders"),
        ("models/marts/report.sql", "report"),
        ("report.sql", "report"),
        ("marts", "orders report"),
        ("marts.core", "orders"),
        ("shop.marts.*", "orders report"),
        ("source:app", "raw"),
        ("source:app.orders+1", "raw stg_orders"),
        ("source:shop.app.orders", "raw"),
        ("source:*", "raw"),
        ("package:fx", "rates"),
        ("config.materialized:view", "report"),
        ("resource_type:source", "raw"),
        ("+orders", "raw stg_orders orders"),
        ("2+orders", "stg_orders orders"),
        ("0+orders+", "orders report"),
        ("stg_orders+,+orders", "stg_orders orders"),
        ("@orders", "raw stg_orders orders report rates"),
    ],
)
def test_selectors(selector, expected):
    assert [kept.name for kept in select_tables(CATALOG, [selector], []).tables] == expected.split()


def test_what_is_dropped_is_left_out_as_excluded():
    narrowed = select_tables(CATALOG, ["+report"], ["tag:finance", "staging"])
    causes = {out.table.name: out.cause for out in narrowed.left_out}
    assert causes == dict.fromkeys(["orders", "stg_orders", "int_paid"], "excluded")
    assert narrowed.metrics == ()
    assert narrowed.by_id == CATALOG.by_id


def test_each_selection_has_its_own_stamp():
    selections = [([], []), (["orders"], []), ([], ["orders"]), (["rates"], [])]
    assert len({select_tables(CATALOG, *selection).stamp for selection in selections}) == 4


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("ordrs", "'ordrs' matches no table. The nearest is 'orders'"),
        ("rates tag:finanse", "The nearest is 'finance'"),
        ("path:models/mart", "The nearest is 'models/marts'"),
        ("orders,rates", "A comma means 'and'"),
        ("state:modified", "state: is not supported"),
        ("a+b", "Can't read the selector"),
        ("orders,", "Can't read the selector"),
    ],
)
def test_a_selector_that_matches_nothing_is_an_error_on_either_side(selector, message):
    for selection in (([selector], []), ([], [selector])):
        with pytest.raises(UsageError, match=re.escape(message)):
            select_tables(CATALOG, *selection)


def test_something_must_be_left():
    with pytest.raises(UsageError, match="leaves no table"):
        select_tables(CATALOG, ["int_paid"], [])
