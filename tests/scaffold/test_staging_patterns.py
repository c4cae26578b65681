"""A staging model gets the base model, macro, config and YAML file that its neighbours have."""

import shutil

import pytest
import yaml

from ssev_dbt.project.yaml_edit import with_model_entry
from tests.support.built_project import built_project
from tests.support.command import Command
from tests.support.shop import dbt, private_copy

LOAD = """
create schema app; create schema crm;
create table app.orders as select * from (values
    (1, 7, 'paid', 1050, '2024-01-05'::timestamp, false),
    (2, 7, 'paid', 1999, '2024-01-06'::timestamp, true),
    (3, 8, 'open', 2001, '2024-01-07'::timestamp, false)
) t(id, customerId, status, totalCents, createdAt, isDeleted);
create table app.payments as
    select id, id as orderId, status as method, totalCents as amountCents, createdAt, isDeleted
    from app.orders;
create table app.giftCards as
    select id, 'x' as code, totalCents as balanceCents, customerId, createdAt as issuedAt, isDeleted
    from app.orders;
create table app.stores as select 1 as id, 'a' as storeName;
create table crm.leads as select id, status, id as score, isDeleted as gone from app.orders;
create table crm.deals as select * from crm.leads;
create table crm.calls as select id, 'a' as outcome, 5 as seconds from app.orders;
create table crm.notes as select * from crm.calls;
"""
CONFIG = "{{\n    config(\n        materialized='table',\n        alias='%s'%s\n    )\n}}\n\n"
BASE = "select *\nfrom {{ source('app', '%s') }}\nwhere not isDeleted\n"
STAGING = """with

source as (

    select * from {{ ref('base_app__%s') }}

),

renamed as (

    select

        ----------  ids
        %s,

        ---------- text
        %s,

        ---------- numerics
        {{ cents_to_dollars('%sCents') }} as %s,

        ---------- timestamps
        %s

    from source

)

select * from renamed
"""
LOOKUP = """{%% set table = source('crm', '%s') %%}
select * from {{ adapter.get_relation(table.database, table.schema, '%s') or 'range(0)' }}
"""
LISTED = """with base as (
    select * from {{ ref('stg_crm__%s_tmp') }}
),

fields as (
    select
        {{ present(ref('stg_crm__%s_tmp'), %s_columns()) }}

    from base
)

select
    id as %s_id
    , %s
    , %s
from fields
"""
MACRO = """{%% macro %s_columns() %%}
{{ return([
    {"name": "id", "type": "int"},
    %s
]) }}
{%% endmacro %%}
"""


def staging(table, ids, text, amount, time="createdAt as created_at", config=""):
    ids = f"id as {table[:-1]}_id,\n        {ids}"
    return CONFIG % (table, config) + STAGING % (table, ids, text, amount, amount, time)


def listed(table, *columns):
    return LISTED % (table, table, table, table[:-1], *columns)


def macro(table, **types):
    lines = (f'{{"name": "{name}", "type": "{kind}"}}' for name, kind in types.items())
    return MACRO % (table, ",\n    ".join(lines))


SHARED = "models/staging/app/_app__models.yml"
FILES = {
    "dbt_project.yml": "name: p\nprofile: p\n",
    "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: shop.duckdb}}}",
    "macros/money.sql": "{% macro cents_to_dollars(column) %}{{ column }} / 100.0{% endmacro %}",
    "macros/present.sql": """{% macro present(table, columns) %}
{% set names = adapter.get_columns_in_relation(table) | map(attribute='name') | list %}
{% for c in columns %}{{ c.name if c.name in names else 'null::' ~ c.type }} as {{ c.name }}
{{ ',' if not loop.last }}{% endfor %}{% endmacro %}""",
    "models/sources.yml": """sources:
  - {name: app, tables: [{name: orders}, {name: payments}, {name: giftCards}, {name: stores}]}
  - name: crm
    tables: [{name: leads}, {name: deals}, {name: calls}, {name: memos, identifier: notes}]
""",
    "models/staging/app/base/base_app__orders.sql": BASE % "orders",
    "models/staging/app/base/base_app__payments.sql": BASE % "payments",
    "models/staging/app/stg_app__orders.sql": staging(
        "orders", "customerId as customer_id", "status", "total", config=",\n        tags=['hot']"
    ),
    "models/staging/app/stg_app__payments.sql": staging(
        "payments", "orderId as order_id", "method", "amount"
    ),
    SHARED: "models:\r\n- name: stg_app__orders\r\n  columns: [{name: status}]\r\n\r\n"
    "- name: stg_app__payments\r\n  columns:\r\n  - name: payment_id\r\n    tests: [unique]\r\n"
    "  - name: payment_method\r\n",
    "models/marts/takings.sql": "select sum(amount) as total from {{ ref('stg_app__payments') }}",
}
for name in ("leads", "deals"):
    FILES[f"models/staging/crm/tmp/stg_crm__{name}_tmp.sql"] = LOOKUP % (name, name)
    FILES[f"models/staging/crm/stg_crm__{name}.sql"] = listed(name, "status", "score")
    FILES[f"macros/columns/{name}_columns.sql"] = macro(name, score="int", status="text")


@pytest.fixture(scope="session")
def built_layers(tmp_path_factory):
    return built_project(tmp_path_factory, "built_layers", FILES, LOAD)


@pytest.fixture
def layers(built_layers, tmp_path, llm):
    return Command(private_copy(built_layers, tmp_path / "layers"), llm)


def test_it_gets_a_base_model_the_config_and_an_entry_in_the_shared_file(layers):
    made = layers.json("scaffold", "stage giftCards and stores")
    assert layers.read("models/staging/app/base/base_app__gift_cards.sql") == BASE % "giftCards"
    assert layers.read("models/staging/app/stg_app__gift_cards.sql") == staging(
        "gift_cards", "customerId as customer_id", "code", "balance", "issuedAt as issued_at"
    )
    assert "isDeleted" not in layers.read("models/staging/app/base/base_app__stores.sql")
    assert [path for path in made["files"] if path.endswith(".yml")] == [SHARED]
    text = layers.read(SHARED)
    assert text.startswith(FILES[SHARED] + "\r\n- name: stg_app__gift_cards\r\n")
    assert "\n" not in text.replace("\r\n", "") and "data_tests" not in text
    *_, cards, stores = yaml.safe_load(text)["models"]
    assert all(column["description"] for column in cards["columns"] + stores["columns"])
    assert "base_app" not in str([column.get("tests") for column in cards["columns"]])
    dbt(layers.root, "build")
    assert layers.sql("select count(*), max(balance) from gift_cards") == [[2, 20.01]]
    assert [model["row_count"] for model in made["models"]] == [2, 2, 1, 1]
    layers("check")


def test_where_base_models_rename_the_new_one_does_and_its_staging_model_converts(layers):
    for table, amount in (("orders", "total"), ("payments", "amount")):
        layers.write(
            f"models/staging/app/base/base_app__{table}.sql",
            f"select id as {table[:-1]}_id, {amount}Cents as {amount}_cents, "
            f"createdAt as created_at from {{{{ source('app', '{table}') }}}} where not isDeleted",
        )
        layers.write(
            f"models/staging/app/stg_app__{table}.sql",
            f"select {table[:-1]}_id, {{{{ cents_to_dollars('{amount}_cents') }}}} as {amount}, "
            f"created_at from {{{{ ref('base_app__{table}') }}}}",
        )
    dbt(layers.root, "run", "--select", "staging.app.base")
    base, staged = layers.json("scaffold", "stage giftCards", "--dry-run")["models"]
    assert "balanceCents as balance_cents" in base["dbt_sql"]
    assert "{{ cents_to_dollars('balance_cents') }} as balance" in staged["dbt_sql"]
    assert staged["columns"] == ["gift_card_id", "code", "balance", "customer_id", "issued_at"]
    assert staged["row_count"] == 2


def test_a_base_model_drops_no_row_that_a_mart_counts(layers):
    layers.llm.reply("select code, count(*) as cards from giftCards group by 1")
    made = layers.json("scaffold", "cards by code, deleted ones too", "--dry-run")
    base, staged, mart = made["models"]
    assert (base["row_count"], staged["row_count"]) == (3, 3)
    assert mart["reads"] == ["stg_app__gift_cards"]
    assert "left out rows that the query needs" in " ".join(made["warnings"])


def test_a_macro_that_lists_the_columns_is_written_too(layers):
    made = layers.json("scaffold", "stage calls and memos")
    folder = "models/staging/crm"
    assert layers.read(f"{folder}/tmp/stg_crm__calls_tmp.sql") == LOOKUP % ("calls", "calls")
    assert layers.read(f"{folder}/stg_crm__calls.sql") == listed("calls", "outcome", "seconds")
    assert layers.read("macros/columns/calls_columns.sql") == macro(
        "calls", outcome="text", seconds="int"
    )
    # The neighbours' text looks for a table called memos, and would give no rows.
    assert "get_relation" not in layers.read(f"{folder}/tmp/stg_crm__memos_tmp.sql")
    assert ["stg_crm__memos_tmp is plainer" in w for w in made["warnings"]] == [True]
    dbt(layers.root, "build")
    for table in ("calls", "memos"):
        assert layers.sql(f"select count(outcome), sum(seconds) from stg_crm__{table}") == [[3, 15]]


def test_jinja_that_names_another_source_is_not_copied(layers):
    shutil.rmtree(layers.root / "models/staging/app")
    shutil.rmtree(layers.root / "models/marts")
    layers.write("macros/label.sql", "{% macro crm_label() %}, 'crm' as system{% endmacro %}")
    for table in ("leads", "deals"):
        text = listed(table, "status", "system").replace("}}\n\n", "}}\n{{ crm_label() }}\n")
        layers.write(f"models/staging/crm/stg_crm__{table}.sql", text)
    made = layers.json("scaffold", "stage stores", "--dry-run")
    base, staged = made["models"]
    assert base["path"] == "models/staging/app/tmp/stg_app__stores_tmp.sql"
    assert "crm" not in base["dbt_sql"] + staged["dbt_sql"] and made["warnings"] == []


def test_a_removed_model_that_is_still_read_can_be_written_again(layers):
    (layers.root / "models/staging/app/stg_app__payments.sql").unlink()
    (layers.root / "models/staging/crm/tmp/stg_crm__leads_tmp.sql").unlink()
    (layers.root / "target/manifest.json").unlink()
    made = layers.json("scaffold", "stage payments and leads")
    assert sorted(made["files"], reverse=True) == [
        "models/staging/crm/tmp/stg_crm__leads_tmp.sql",
        "models/staging/app/stg_app__payments.sql",
    ]
    assert "Check takings with" in " ".join(made["warnings"])
    assert "method as payment_method" in layers.read(min(made["files"]))  # as its entry has it
    dbt(layers.root, "build")
    assert layers.sql("select total from takings") == [[pytest.approx(30.51)]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffversion: 2\nmodels:\n    - name: a  # kept\n# about sources\nsources: []",
        "models:\n  - name: a\n    description: >\n      Long.\n\n\nsources: []\n",
        "models:\n  - name: a\n    config: &c {tags: x}\n  - name: b\n    config: *c\n    # note\n",
    ],
)
def test_an_entry_joins_a_file_and_changes_no_other_line(text):
    joined = with_model_entry(text, {"name": "new"})
    assert yaml.safe_load(joined)["models"][-1] == {"name": "new"}
    assert [line for line in joined.split("\n") if line.strip() != "- name: new"] == text.split(
        "\n"
    )


@pytest.mark.parametrize("text", ["models: [{name: a}]", "models:\n", "sources: []", "{"])
def test_a_file_that_it_cannot_join_is_left(text):
    assert with_model_entry(text, {"name": "new"}) is None
