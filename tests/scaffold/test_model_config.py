"""A model's SQL is never left at odds with its config, wherever that is set."""

import pytest
import yaml

from ssev_dbt import Ssev
from ssev_dbt.generate.build_requests import unmet_requests
from tests.support.command import Command, fenced
from tests.support.shop import build_once, dbt, private_copy

SQL, YAML = "models/marts/order_log.sql", "models/marts/order_log.yml"
BOTH = "select order_id, order_total from orders"
FILTER = "{% if is_incremental() %} where order_id > (select max(order_id) from {{this}}){%endif%}"
AGAIN = {
    "force": ("generate", "Order amounts", "--as=model", "--force", "--name=order_log"),
    "revise": ("generate", "Only large ones", "--revise=order_log"),
    "scaffold": ("scaffold", "Order amounts", "--force", "--name=order_log"),
}


@pytest.fixture(scope="session")
def logged_shop(shop, tmp_path_factory):
    def build(folder):
        with Ssev(private_copy(shop, folder), profiles_dir=folder) as api:
            api.verify("Order amounts", [BOTH], write=True, kind="model", name="order_log")
        dbt(folder, "docs", "generate")

    return build_once(tmp_path_factory, "logged_shop", build)


@pytest.fixture
def logged(logged_shop, tmp_path, llm):
    llm.reply(fenced(f"{BOTH} where order_total > 50"))
    return Command(private_copy(logged_shop, tmp_path / "shop"), llm)


def in_sql(ssev, **config):
    arguments = ", ".join(f"{key}={value!r}" for key, value in config.items())
    ssev.write(SQL, f"{{{{ config({arguments}) }}}}\n{ssev.read(SQL)}")


def last_in_sql(ssev, **config):
    ssev.write(SQL, f"{ssev.read(SQL)}{{{{ config({config!r}) }}}}\n")


def in_yaml(ssev, **config):
    document = yaml.safe_load(ssev.read(YAML))
    document["models"][0]["config"] |= config
    ssev.write(YAML, yaml.safe_dump(document))


def in_project(ssev, **config):
    document = yaml.safe_load(ssev.read("dbt_project.yml"))
    folder = {f"+{key}": value for key, value in config.items()}
    document["models"] = {document["name"]: {"+materialized": "table", "marts": folder}}
    ssev.write("dbt_project.yml", yaml.safe_dump(document))


def refused(ssev, command):
    """Offline, which spares a parse after each edit."""
    before = ssev.files()
    said = " ".join(ssev(*AGAIN[command], "--offline", code=2).output.split())
    assert ssev.files() == before
    return said


@pytest.mark.parametrize("command", AGAIN)
@pytest.mark.parametrize("configure", [in_sql, last_in_sql, in_yaml, in_project])
@pytest.mark.parametrize("ending", ["", FILTER], ids=["bare", "filtered"])
def test_an_incremental_model_is_not_replaced(logged, command, configure, ending):
    logged.write(SQL, logged.read(SQL) + ending)
    configure(logged, materialized="incremental")
    said = refused(logged, command)
    assert "is an incremental model" in said or "hand-written Jinja" in said
    assert not logged.prompts


@pytest.mark.parametrize(
    "call",
    [
        "{{ config(materialized='incremental' if target.name == 'prod' else 'view') }}",
        "{% set how = 'table' %}{{ config(materialized=how) }}",
    ],
)
def test_nor_is_one_whose_config_rests_on_jinja(logged, call):
    logged.write(SQL, call + logged.read(SQL))
    assert "by hand" in refused(logged, "force")


@pytest.mark.parametrize(
    ("configure", "config", "says"),
    [
        (in_sql, {"indexes": [{"columns": ["order_total"]}]}, "`indexes`"),
        (in_project, {"partition_by": {"field": "ORDER_TOTAL"}}, "`partition_by`"),
        (in_yaml, {"contract": {"enforced": True}}, "contract"),
    ],
)
def test_a_column_that_the_config_needs_is_not_dropped(logged, configure, config, says):
    configure(logged, **config)
    logged(*AGAIN["revise"], "--offline")
    logged.llm.reply(fenced("select order_id from orders"))
    assert says in refused(logged, "revise")


def test_nor_is_one_that_was_added_by_hand(logged):
    logged.write(SQL, "select order_id, status as state from {{ ref('orders') }}")
    in_sql(logged, cluster_by=["state"])
    assert "names state" in refused(logged, "force")


def test_a_config_further_down_is_kept_and_beats_the_folders(logged):
    in_project(logged, materialized="incremental")
    last_in_sql(logged, materialized="view")
    logged(*AGAIN["force"], "--offline")
    assert logged.read(SQL).startswith("{{ config({'materialized': 'view'}) }}\n")
    assert "> 50" in logged.read(SQL)


def test_a_new_model_in_an_incremental_folder_is_built_twice_with_no_row_repeated(ssev):
    in_project(ssev, materialized="incremental")
    ssev.llm.reply(fenced(BOTH))
    warnings = " ".join(ssev.ask("order amounts", "--as=model", "--name=order_log")["warnings"])
    assert "set to be a table" in warnings
    for _ in range(2):
        dbt(ssev.root, "run", "--select", "order_log")
    assert ssev.sql("select count(*) from order_log") == ssev.sql("select count(*) from orders")
    ssev(*AGAIN["force"])
    assert ssev.read(SQL).count("config(materialized='table')") == 1


def test_one_that_is_asked_to_be_incremental_is_built_twice_with_no_row_repeated(ssev):
    in_project(ssev, materialized="incremental")
    ssev.llm.reply(fenced(BOTH))
    question = "order amounts, materialized incrementally on order_id"
    ssev.ask(question, "--as=model", "--name=order_log")
    assert "unique_key='order_id'" in ssev.read(SQL) and "'table'" not in ssev.read(SQL)
    for _ in range(2):
        dbt(ssev.root, "run", "--select", "order_log")
    assert ssev.sql("select count(*) from order_log") == ssev.sql("select count(*) from orders")


def test_scaffold_does_the_same(logged):
    in_project(logged, materialized="incremental")
    logged("scaffold", "An incremental mart of orders", "--name=big", "--offline", code=2)
    logged("scaffold", "A mart of orders", "--name=big", "--offline")
    assert logged.read("models/marts/big.sql").startswith("{{ config(materialized='table') }}")


@pytest.mark.parametrize(
    ("question", "unmet"),
    [
        ("Make it INCREMENTAL", "not incremental"),
        ("daily orders, append only new rows", "not incremental"),
        ("orders, materialized as a table", "not set to be a table"),
        ("orders (materialized='view')", "not set to be a view"),
        ("orders as a materialized view", "materialization"),
        ("orders, not incremental", None),
        ("customers as SCD type 2", "not a snapshot"),
        ("a table partitioned by day", "partition"),
        ("orders with an enforced contract", "contract"),
        ("incremental revenue by campaign", None),
        ("rank of orders, partitioned by customer", None),
        ("page views as a share of all views", None),
        ("prices in increments of ten", None),
    ],
)
def test_what_is_asked_of_the_build_is_said_to_be_unmet(question, unmet):
    said = unmet_requests(question, is_model=True)
    assert [unmet in warning for warning in said] == ([True] if unmet else [])


def test_a_question_about_the_data_is_no_such_request():
    assert not unmet_requests("How long do incremental loads take?", is_model=False)
    assert unmet_requests("An incremental model of orders", is_model=False)
