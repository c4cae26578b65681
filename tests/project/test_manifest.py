import json

import pytest

from ssev_dbt.core.catalog import Entity, ForeignKey
from ssev_dbt.core.errors import SetupError
from ssev_dbt.project.artifacts import Tagged
from ssev_dbt.project.manifest import personal_mark, read_catalog
from tests.project.helpers import project_at

ORDERS = "model.rich.fct_orders"


@pytest.fixture
def catalog(rich_copy):
    return project_at(rich_copy).catalog()


@pytest.fixture
def tables(catalog):
    return {table.name: table for table in catalog.tables}


@pytest.fixture
def edited(rich, tmp_path):
    """Reads the manifest, with no project around it, after a change to its JSON."""

    def read(change, catalog_json=None):
        document = json.loads((rich / "target/manifest.json").read_bytes())
        change(document)
        (tmp_path / "manifest.json").write_text(json.dumps(document))
        return read_catalog(tmp_path / "manifest.json", catalog_json)

    return read


def test_short_names_and_the_refs_that_we_write(tables):
    assert {name: table.refs[0] for name, table in tables.items()} == {
        "fct_orders": ("ref", "fct_orders"),
        "orders": ("source", "raw", "orders"),
        "customers": ("ref", "customers"),
        "customers_v2": ("ref", "customers", "v=2"),
        "regions": ("ref", "regions"),
        "partner__regions": ("ref", "partner", "regions"),
        "raw__regions": ("source", "raw", "regions"),
        "rates": ("ref", "rates"),
        "int_paid": ("ref", "int_paid"),
        "lines": ("ref", "lines"),
        "days": ("ref", "days"),
        "order_history": ("ref", "order_history"),
    }


def test_relations_follow_aliases_and_the_latest_version(tables):
    assert tables["fct_orders"].relation.sql == '"rich"."main"."orders"'
    assert tables["customers"].relation.identifier == "customers_v1"
    assert ("ref", "customers", "v=1") in tables["customers"].refs
    assert tables["int_paid"].relation is None
    assert tables["int_paid"].parents == (ORDERS,)


def test_what_a_new_file_could_not_use_is_left_out(catalog):
    assert {out.table.name: out.cause for out in catalog.left_out} == {
        "salaries": "private",
        "internals": "private",
        "int_cents": "ephemeral",
    }


def test_keys_come_from_tests_that_cover_every_row(tables):
    assert tables["fct_orders"].unique_keys == (("id",), ("reference",))
    assert tables["lines"].unique_keys == (("order_id", "position"), ("order_id", "sku"))
    assert tables["orders"].unique_keys == (("id",),)
    assert {c.name for c in tables["fct_orders"].columns if c.not_null} == {"id", "OrderRef"}


def test_foreign_keys_come_from_tests_and_constraints(tables):
    assert {name: table.foreign_keys for name, table in tables.items() if table.foreign_keys} == {
        "orders": (ForeignKey(("customer_id",), "model.rich.customers.v2", ("id",)),),
        "lines": (ForeignKey(("order_id",), ORDERS, ("id",)),),
    }


def test_an_entity_is_kept_apart_from_the_tested_keys(tables):
    assert tables["customers"].entities == (Entity("customer", "primary", ("id",)),)
    assert tables["customers"].unique_keys == ()


@pytest.mark.parametrize(
    "form",
    [
        {"to": '"rich"."main"."orders"', "to_columns": ["id"]},
        {"to": "ref('rich', 'fct_orders')"},
        {"expression": "rich.main.orders (id)"},
    ],
)
def test_every_form_of_a_foreign_key_constraint(edited, form):
    def change(document):
        column = document["nodes"]["model.rich.lines"]["columns"]["order_id"]
        column["constraints"] = [{"type": "foreign_key", **form}]

    keys = edited(change).by_id["model.rich.lines"].foreign_keys
    assert keys == (ForeignKey(("order_id",), ORDERS, ("id",)),)


def test_docs_marks_and_partition_filter(tables):
    orders = tables["fct_orders"]
    assert (orders.description, orders.required_filter) == ("Área 売上", "ordered_at")
    assert orders.column("status").accepted_values == ("paid", "2")
    assert {c.name: c.personal for c in orders.columns if c.personal is not None} == {
        "buyer_mail": True,
        "buyer_phone": True,
        "buyer_tax_id": True,
        "shop_mail": False,
    }
    assert [name for name, table in tables.items() if table.personal] == ["raw__regions"]


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (Tagged(meta={"containsPII": "yes"}), True),
        (Tagged(meta={"pii": "email"}), True),
        (Tagged(meta={"pii": "False"}), False),
        (Tagged(meta={"governance": {"data_classification": "Confidential"}}), True),
        (Tagged(meta={"classification": "public"}), None),
        (Tagged(meta={"sensitive": False}), None),
        (Tagged(meta={"owner": "personal finance team"}), None),
        (Tagged(meta={"ssev": {"question": "pii"}}), None),
        (Tagged(meta={"pii": False}, tags=["PII"]), True),
        (Tagged(tags="no-pii"), False),
        (Tagged(tags="pii_free"), False),
        (Tagged(meta={"pii": "n/a"}), False),
        (Tagged(meta={"pii": "not personal"}), False),
        (Tagged(tags="pii_free_text"), True),
        (Tagged(tags="pii:account_no"), True),
        (Tagged(meta={"pii_type": "phone_no"}), True),
        (Tagged(meta={"pii": "names, do not share"}), True),
        (Tagged(meta={"pii_passport_no": True}), True),
        (Tagged(tags=["shipping", "philately"]), None),
    ],
)
def test_personal_marks(place, expected):
    assert personal_mark(place) is expected


def test_metrics_are_given_down_to_columns(catalog):
    by_name = {metric.name: metric for metric in catalog.metrics}
    assert by_name["revenue"].definition == (
        "simple (measure: amount, filter: Dimension('order_key__state') = 'paid'); "
        "measure amount = sum(amount - discount) from fct_orders (time column: ordered_at); "
        "order_key__state = status from fct_orders"
    )
    assert "customer__country = country from customers, joined" in by_name["swiss_share"].definition
    assert "offset_window: (count: 1, granularity: month)" in by_name["growth"].definition
    assert "window: (count: 7, granularity: day)" in by_name["weekly_buyers"].definition
    assert "percentile: 0.9" in by_name["slowest"].definition and by_name["slowest"].is_measure
    assert by_name["swiss_share"].tables == (ORDERS, "model.rich.customers.v1")
    assert by_name["revenue"].synonyms == ("Net sales",)


def test_a_metric_in_the_newer_yaml_is_read(edited):
    def change(document):
        document["metrics"]["metric.rich.revenue"]["type_params"] = {
            "expr": "amount - discount",
            "metric_aggregation_params": {"semantic_model": "orders", "agg": "sum"},
        }

    [revenue] = (metric for metric in edited(change).metrics if metric.name == "revenue")
    assert revenue.tables == (ORDERS,)
    for part in ("expr: amount - discount", "agg: sum", "semantic model orders = fct_orders"):
        assert part in revenue.definition


def test_a_metric_with_a_missing_part_is_dropped_whole(edited):
    found = edited(lambda document: document["metrics"].pop("metric.rich.revenue"))
    assert {metric.name for metric in found.metrics} == {"weekly_buyers", "amount", "slowest"}


def test_unknown_fields_and_node_types_are_ignored(edited):
    def change(document):
        document["novelties"] = [1]
        document["nodes"]["gadget.rich.g"] = {"resource_type": "gadget", "columns": 7}
        document["nodes"][ORDERS]["novelty"] = {"a": None}
        document["nodes"][ORDERS]["columns"] = {
            "top": {"name": "top", "meta": {"pii": True}, "config": None},
            "nested": {"name": "nested", "meta": None, "config": {"meta": {"pii": True}}},
        }

    orders = edited(change).by_id[ORDERS]
    assert [column.name for column in orders.columns if column.personal] == ["top", "nested"]


def test_catalog_json_gives_the_real_columns(edited, tmp_path):
    columns = {
        "BUYER_MAIL": {"name": "BUYER_MAIL", "type": "TEXT", "index": 2},
        "EXTRA": {"name": "EXTRA", "type": "INT", "index": 1, "comment": "From the warehouse"},
    }
    path = tmp_path / "catalog.json"
    path.write_text(json.dumps({"nodes": {ORDERS: {"columns": columns}}}))
    found = edited(lambda document: None, path).by_id[ORDERS].columns
    assert [(c.name, c.type, c.description, c.personal) for c in found] == [
        ("EXTRA", "INT", "From the warehouse", None),
        ("BUYER_MAIL", "TEXT", "", True),
    ]


def test_an_old_manifest_is_refused(edited):
    old = {"dbt_schema_version": "dbt/manifest/v10.json", "dbt_version": "1.6.0"}
    with pytest.raises(SetupError, match=r"dbt 1\.6\.0, which is too old.*1\.7 or later"):
        edited(lambda document: document["metadata"].update(old))


@pytest.mark.parametrize("damage", [lambda b: b[:5000], lambda b: b"", lambda b: b"[]"])
def test_a_broken_manifest_gets_one_line(rich_copy, damage):
    path = rich_copy / "target/manifest.json"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SetupError, match=r"\A.*is damaged.*Run `dbt parse`.*\Z"):
        project_at(rich_copy).catalog()


def test_the_shop(shop_copy):
    catalog = project_at(shop_copy).catalog()
    tables = {table.name: table for table in catalog.tables}
    assert tables["products"].relation.identifier == "dim_products"
    assert tables["customers"].column("email").personal
    assert [(example.name, example.origin) for example in catalog.examples] == [
        ("completed_orders_by_channel", "project")
    ]
    # A seed and the source over it are one table, with the names, marks and keys of both.
    assert not any(table.kind == "seed" for table in catalog.tables)
    assert tables["payments"].refs[:2] == (("source", "raw", "payments"), ("ref", "raw_payments"))
    assert tables["payments"].unique_keys == (("id",),)
    assert tables["stg_customers"].parents == (tables["raw__customers"].id,)
