"""New models read like the project's own, and give the rows that won."""

import json

import pytest
import yaml

from tests.scaffold.test_models import columns_of
from tests.support.built_project import built_project
from tests.support.command import Command
from tests.support.shop import dbt, private_copy

LOAD = """
create schema erp;
create table erp.orders as select * from (values
    (1, 7, 'paid', 1050, '2024-01-05 10:00'::timestamp, false, now()),
    (2, 7, 'paid', 1999, '2024-01-06 10:00'::timestamp, false, now()),
    (3, 8, 'open', 2001, '2024-01-07 10:00'::timestamp, true, now()),
    (4, 8, 'open', 333, '2024-01-07 10:00'::timestamp, false, now()),
    (5, 8, 'paid', 101, '2024-01-08 10:00'::timestamp, false, now())
) t(id, "customerId", status, total_cents, created, _fivetran_deleted, _fivetran_synced);
create table erp.refunds as select id, id as "orderID", total_cents as fee_cents, 2 as quantity,
    created as approved, _fivetran_deleted, _fivetran_synced from erp.orders;
create table erp.returns as select * from erp.refunds;
create table erp.lines as select id, total_cents as price_cents from erp.orders;
create table erp.注文 as select 1 as id, 5 as 金額;
create table erp.顧客 as select 1 as id, 'a' as 区分;
create table erp.故客 as select 1 as id, 'a' as 区分;
create table erp.заказы as select * from (values (1, 5, 'a'), (2, 6, 'a')) t(id, сумма, статус);
"""
FILES = {
    "dbt_project.yml": "name: p\nprofile: p\n",
    "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: shop.duckdb}}}",
    "macros/money.sql": "{% macro cents_to_dollars(column, scale=2) %}"
    "round({{ column }} / 100.0, {{ scale }}){% endmacro %}",
    "models/docs.md": "{% docs order_status %}Where the order stands.{% enddocs %}",
    "models/staging/stg_erp__orders.sql": """with raw as (

    select * from {{ source('erp', 'orders') }}

),

final as (

    select
        id as order_id,
        "customerId" as customer_id,
        status,
        {{ cents_to_dollars('total_cents') }} as total,
        cast(created as {{ dbt.type_timestamp() }}) as created_at
    from raw
    where not _fivetran_deleted

)

select * from final
""",
    "models/marts/sales.sql": """with orders as (

    select * from {{ ref('stg_erp__orders') }}

),

final as (

    select order_id, customer_id, status, total from orders

)

select * from final
""",
    "models/schema.yml": """
sources:
  - name: erp
    tables: [{name: orders}, {name: refunds}, {name: returns}, {name: lines},
             {name: 注文}, {name: 顧客}, {name: 故客}, {name: заказы}]
models:
  - name: stg_erp__orders
    columns: [{name: status, description: "{{ doc('order_status') }}"}]
  - name: stg_erp__returns
    columns: [{name: return_id, data_tests: [unique]}]
""",
}
REFUNDS = """with raw as (

    select * from {{ source('erp', 'refunds') }}

),

final as (

    select
        id as refund_id,
        orderID as order_id,
        {{ cents_to_dollars('fee_cents') }} as fee,
        quantity,
        cast(approved as {{ dbt.type_timestamp() }}) as approved_at
    from raw
    where not _fivetran_deleted

)

select * from final
"""


@pytest.fixture(scope="session")
def built_erp(tmp_path_factory):
    return built_project(tmp_path_factory, "built_erp", FILES, LOAD)


@pytest.fixture
def erp(built_erp, tmp_path, llm):
    return Command(private_copy(built_erp, tmp_path / "erp"), llm)


def drafted(erp, sql):
    erp.llm.reply(sql)
    return erp.ask("figures", "--as=model", "--dry-run")["dbt_sql"]


def test_staging_models_read_like_their_neighbour_and_build(erp):
    made = erp.json("scaffold", "stage refunds and returns")
    assert erp.read("models/staging/stg_erp__refunds.sql") == REFUNDS
    assert all(c["description"] for c in columns_of(erp.root, "stg_erp__refunds").values())
    # The entry that was waiting for its model is kept, and gets no second one.
    assert [path for path in made["files"] if path.endswith(".yml")] == ["models/schema.yml"]
    assert erp.read("models/schema.yml").count("stg_erp__returns") == 1
    dbt(erp.root, "build")
    assert erp.sql("select count(*), max(fee) from stg_erp__refunds") == [[4, 19.99]]


def test_a_mart_takes_the_layout_keeps_doc_calls_and_is_not_sorted(erp):
    erp.llm.reply("SELECT status, SUM(total) AS total FROM sales GROUP BY 1 ORDER BY 2 DESC")
    sql_path, yaml_path = erp.ask("Total by status", "--as=model")["files"]
    assert erp.read(sql_path) == (
        "with sales as (\n\n    select * from {{ ref('sales') }}\n\n),\n\nfinal as (\n\n"
        "    select status, sum(total) as total from sales group by 1\n\n)\n\nselect * from final\n"
    )
    columns = yaml.safe_load(erp.read(yaml_path))["models"][0]["columns"]
    assert [column["description"] for column in columns] == [
        "{{ doc('order_status') }}",
        "Total: the sum of sales.total.",
    ]


def test_an_order_that_a_limit_needs_stays(erp):
    assert "order by total desc" in drafted(
        erp, "select total from sales order by total desc limit 2"
    )


def test_an_inner_order_goes_unless_something_may_depend_on_it(erp):
    ordered = "with s as (select status, total from sales order by total desc) select {} from s"
    erp.llm.reply(ordered.format("sum(total) as total") + " order by 1")
    answer = erp.ask("figures", "--as=model", "--dry-run")
    assert "order by" not in answer["dbt_sql"] and "sorts" not in str(answer["steps"]).lower()
    assert "order by total desc" in drafted(erp, ordered.format("string_agg(status) as listed"))


def test_computed_columns_are_described_by_what_they_do(erp):
    erp.llm.reply(
        "select cast(created_at as date) as day, max(created_at) as latest, "
        "sum(case when status = 'paid' then 1 else 0 end) as paid, "
        "sum(total) / count(*) as mean, sum(total) / (count(*) + 1) as other, "
        "rank() over (order by sum(total) desc) as place from stg_erp__orders group by 1"
    )
    erp.ask("figures", "--as=model", "--name=figures")
    columns = columns_of(erp.root, "figures").values()
    texts = [column["description"].replace("stg_erp__orders.", "") for column in columns]
    assert texts == [
        "Day: the date of created_at.",
        "Latest: the latest created_at.",
        "Paid: the number of rows where a condition on status holds.",
        "Mean: the sum of total divided by the number of rows.",
        "Other, computed from total.",
        "Place: the row's place by the sum of total, highest first.",
    ]


def test_names_take_the_prefix_that_their_layer_shares(erp):
    for name in ("erp__a", "erp__b", "int_erp__a", "int_erp__b"):
        erp.write(f"models/{name}.sql", "select 1 as one")
    erp.llm.reply(
        "with orders as (select customer_id, sum(total) as spent from stg_erp__orders group by 1) "
        "select s.order_id, o.spent from sales s join orders o on o.customer_id = s.customer_id"
    )
    made = erp.json("scaffold", "a mart of spending", "--dry-run")["models"]
    assert [m["name"] for m in made[-2:]] == ["int_erp__orders_by_customer", "erp__spending"]


def test_a_macro_is_called_only_where_it_gives_the_same_result(erp):
    text = drafted(
        erp,
        "select sum(price_cents) / 100.0 as total, round(max(price_cents) / 100.0, 2) as most, "
        "avg(price_cents) / 100.0 as mean from lines",
    )
    assert "{{ cents_to_dollars('sum(price_cents)') }} as total" in text
    assert "{{ cents_to_dollars('max(price_cents)') }} as most" in text
    assert "avg(price_cents) / 100.0 as mean" in text  # the macro would round it


def test_a_model_that_calls_a_macro_can_be_revised(erp):
    erp.llm.reply("select id, price_cents / 100.0 as price from lines")
    [path, _] = erp.ask("prices", "--as=model", "--name=prices")["files"]
    erp.llm.reply("select id, price_cents / 100.0 as price from lines where id > 2")
    assert erp.ask("from 3 on", "--revise=prices")["revision"]["row_count_before"] == 5
    assert "cents_to_dollars('price_cents')" in erp.read(path)


def test_names_in_other_scripts_are_told_apart_and_build(erp):
    made = erp.json("scaffold", "stage 注文, 顧客 and 故客")
    names = sorted(model["name"] for model in made["models"])
    assert [name[:14] for name in names] == ["stg_erp__guke_", "stg_erp__guke_", "stg_erp__zhuwe"]
    erp.llm.reply("select статус, sum(сумма) as итог from заказы group by 1")
    made = erp.json("scaffold", "сумма по статусу")
    assert [model["name"] for model in made["models"]] == ["stg_erp__zakazy", "summa_po_statusu"]
    assert made["warnings"] == []
    dbt(erp.root, "build")
    assert erp.sql("select статус, итог from summa_po_statusu") == [["a", 11]]


def test_unit_tests_hold_no_warehouse_values_pass_and_catch_a_change(erp):
    erp.llm.reply(
        "select s.customer_id, count(*) as n, avg(s.total) as mean, max(o.created_at) as latest "
        "from sales s join stg_erp__orders o on o.order_id = s.order_id "
        "where s.status = 'paid' group by 1"
    )
    path, _, test_path = erp.ask("paid by customer", "--unit-test", "--name=paid")["files"]
    existing = erp.json("unit-test", "stg_erp__orders")
    for text in (erp.read(test_path), existing["yaml"]):
        assert not any(value in text for value in ("open", "1050", "10.5", "19.99", "2024-01-05"))
        assert yaml.safe_load(text)["unit_tests"][0]["expect"]["rows"]
    erp("unit-test", "stg_erp__orders", code=2)
    erp("unit-test", "stg_erp__order", code=2)

    def outcomes():
        dbt(erp.root, "test", "--select", "test_type:unit", check=False)
        results = json.loads(erp.read("target/run_results.json"))["results"]
        return {result["unique_id"].rpartition(".")[2]: result["status"] for result in results}

    assert outcomes() == {"test_paid": "pass", "test_stg_erp__orders": "pass"}
    erp.write(path, erp.read(path).replace("s.status = 'paid'", "true"))
    staging = "models/staging/stg_erp__orders.sql"
    erp.write(staging, erp.read(staging).replace("where not _fivetran_deleted", ""))
    assert outcomes() == {"test_paid": "fail", "test_stg_erp__orders": "fail"}
