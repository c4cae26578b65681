import pytest
from msgspec.structs import replace

from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import LeftOut
from ssev_dbt.core.settings import Settings
from tests.support.retrieval import NoEmbedder, catalog_of, table

RAW = table("raw_orders", "id user_id cents _loaded_at", kind="source")
STAGING = table(
    "stg_orders",
    "order_id customer_id amount",
    parents=("raw_orders",),
    code="select id as order_id, cast(user_id as int) as customer_id, cents / 100 as amount from x",
)


def mart(name="orders", columns="order_id customer_id amount", code="select * from x"):
    return table(name, columns, parents=("stg_orders",), code=code)


def shown(*tables, question="revenue", also=(), **fields):
    retriever = Retriever(catalog_of(*tables, **fields), Settings(), NoEmbedder(), Cache(None))
    return {chosen.name for chosen in retriever.choose(question, also).tables}


@pytest.mark.parametrize("others", [0, 600])
def test_layers_that_a_mart_repeats_are_dropped(others):
    logs = [table(f"log_{n}", "id level detail") for n in range(others)]
    chosen = shown(RAW, STAGING, mart(), *logs, question="orders by user")
    assert chosen & {"raw_orders", "stg_orders", "orders"} == {"orders"}


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("count the rows of stg_orders", "stg_orders"),
        ("how many orders are in staging?", "stg_orders"),
        ("how many raw orders?", "raw_orders"),
        ("when were orders last loaded?", "raw_orders"),
    ],
)
def test_a_layer_stays_when_the_question_needs_it(question, kept):
    assert shown(RAW, STAGING, mart(), question=question) == {"orders", kept}


def test_a_layer_stays_when_the_caller_needs_it():
    assert shown(RAW, STAGING, mart(), also=["stg_orders"]) == {"orders", "stg_orders"}


@pytest.mark.parametrize(
    "above",
    [
        mart(columns="order_id amount"),
        mart("big_orders", code="select * from x where amount > 100"),
        mart("paid_orders", code="select x.* from payments left join x using (order_id)"),
        mart(
            "customers",
            "customer_id orders amount",
            "select customer_id, count(order_id) as orders, sum(amount) as amount group by 1",
        ),
        table("orders", "order_id customer_id amount"),
    ],
    ids=["fewer columns", "filtered", "joined", "aggregated", "unrelated"],
)
def test_a_layer_with_something_of_its_own_stays(above):
    assert shown(RAW, STAGING, above) == {"stg_orders", above.name}


def test_an_incremental_filter_loses_no_rows():
    code = "select * from x {% if is_incremental() %} where a > b {% endif %}"
    assert shown(STAGING, mart("sales", code=code)) == {"sales"}


def test_only_a_readable_model_stands_in():
    assert shown(RAW, STAGING, left_out=(LeftOut(mart(), "unbuilt"),)) == {"stg_orders"}
    assert shown(RAW, mart(), left_out=(LeftOut(STAGING, "excluded"),)) == {"orders"}


def test_a_table_with_unknown_columns_stays():
    assert shown(replace(STAGING, columns=()), mart()) == {"stg_orders", "orders"}


def test_a_scratch_copy_gives_way_to_its_source():
    copy = table("stg_orders_tmp", "id user_id cents", parents=("raw_orders",))
    assert shown(RAW, copy) == {"raw_orders"}


@pytest.mark.parametrize(("description", "kept"), [("", "orders"), ("All orders.", "sales")])
def test_of_a_mart_and_its_plain_copy_the_better_documented_is_shown(description, kept):
    code = "{{ config(materialized='view') }} select * from main.orders"
    copy = table("sales", "id amount", parents=("orders",), code=code, description=description)
    assert shown(table("orders", "id amount"), copy) == {kept}


@pytest.mark.parametrize(("question", "is_shown"), [("amounts", False), ("weight by day", True)])
def test_an_intermediate_model_is_shown_only_for_what_its_marts_lack(question, is_shown):
    step = table("int_days", "day amount weight", parents=("stg_orders",), code="group by 1")
    days = table("daily", "day amount", parents=("int_days",), code="select day, amount from x")
    assert ("int_days" in shown(STAGING, step, days, question=question)) == is_shown


@pytest.mark.parametrize(("question", "kept"), [("orders", False), ("orders by coupon", True)])
def test_in_a_large_project_a_source_stays_only_for_a_column_that_is_asked_about(question, kept):
    logs = [table(f"log_{n}", "id level detail") for n in range(600)]
    raw = table("raw_orders", "id user_id cents coupon", kind="source")
    assert ("raw_orders" in shown(raw, STAGING, *logs, question=question)) == kept


def test_a_documented_scratch_copy_still_gives_way():
    names = "id user_id cents _loaded_at"
    copy = table("o_tmp", names, parents=("raw_orders",), code="select * from x", description="A.")
    assert shown(RAW, copy) == {"raw_orders"}
