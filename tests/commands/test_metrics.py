"""A question that names a dbt metric gets that metric, as MetricFlow compiles it."""

import shutil
from pathlib import Path

import pytest
import yaml

from ssev_dbt.context.metrics import named_metrics
from ssev_dbt.core.progress import SILENT
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project import metric_sql
from tests.support.command import Command, fenced, is_repair
from tests.support.shop import build_once, dbt, private_copy

DONE = "status = 'completed'"
ALL = "select sum(order_total) as total from orders"
NET = f"{ALL} where {DONE}"
MONTHLY = "select date_trunc('month', ordered_at) as month, sum(order_total) as n from orders"
GROWTH = "select month, n - lag(n) over (order by month) as sales_growth from ({} group by 1) as m"
ITEMS = "from orders as o join order_items as i on i.order_id = o.order_id"
LAST = "qualify rank() over (partition by customer_id order by cast(ordered_at as date) desc) = 1"
JOINED = "from orders as o join customers as c on c.customer_id = o.customer_id"


@pytest.fixture(scope="session")
def shop_with_metrics(shop, tmp_path_factory):
    def build(folder):
        private_copy(shop, folder)
        layer = Path(__file__).with_name("data") / "semantic_layer"
        shutil.copytree(layer, folder / "models" / "semantic_layer")
        dbt(folder, "run", "--select", "days", "paid_orders")

    return build_once(tmp_path_factory, "shop_with_metrics", build)


@pytest.fixture
def ssev(shop_with_metrics, tmp_path, llm):
    return Command(private_copy(shop_with_metrics, tmp_path / "shop"), llm)


@pytest.fixture(scope="module")
def executor(shop_with_metrics, tmp_path_factory):
    root = str(private_copy(shop_with_metrics, tmp_path_factory.mktemp("metrics") / "shop"))
    workspace = Workspace(DbtOptions(root, root), {}, SILENT)
    with workspace.job() as job:
        job.executor.checker.rules.start_answering()
        yield job.executor
    workspace.close()


def checked(executor, question, sql):
    candidate = executor.run(sql)
    assert candidate.works, candidate.error
    return executor.checker.run(candidate.query, candidate.result, question)


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("Net revenues by month", ["net_revenue"]),
        ("What were net sales?", ["net_revenue"]),
        ("Wie hoch ist der Umsatz?", ["net_revenue"]),
        ("AOV and turnover", ["net_revenue", "average_order_value"]),
        ("the revenue net of tax", []),
        ("Which buyers are German?", []),
    ],
)
def test_names(executor, question, names):
    assert [metric.name for metric in named_metrics(question, executor.catalog)] == names


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("net revenue", NET),
        ("net revenue on the web", f"{NET} and channel = 'web'"),
        ("net revenue by month", f"{MONTHLY} where {DONE} group by 1"),
        (
            "net revenue and the number of orders by channel",
            f"select channel, count(*), sum(order_total) filter (where {DONE}) "
            "from orders group by 1",
        ),
        (
            "the top 3 countries by net revenue",
            f"select c.country {JOINED} where {DONE} group by 1 "
            "order by sum(order_total) desc limit 3",
        ),
        (
            "each channel's share of net revenue",
            f"with done as (select channel, order_total as t from orders where {DONE}) "
            "select channel, sum(t) / sum(sum(t)) over () as share from done group by 1",
        ),
        ("net revenue", f"select round(sum(order_total) / 1000, 1) from orders where {DONE}"),
        (
            "AOV by channel",
            f"select channel, round(avg(order_total), 2) from orders where {DONE} group by 1",
        ),
        (
            "completed orders by channel",
            f"select channel, count(*) from orders where {DONE} group by 1",
        ),
        (
            "German buyers by channel",
            f"select channel, count(distinct o.customer_id) {JOINED} "
            "where country = 'Germany' group by 1",
        ),
        ("bookings", f"{ALL} where order_id in (select order_id from paid_orders)"),
        ("sales growth by month", GROWTH.format(f"{MONTHLY} where {DONE}")),
        ("closing total", f"select sum(order_total) from (select * from orders {LAST}) as o"),
        ("completed orders", f"select count(*) from stg_orders where {DONE}"),
        (
            "completed orders by channel",
            f"select count(*), channel as way from stg_orders where {DONE} group by 2",
        ),
    ],
)
def test_a_query_that_follows_the_metric_holds(executor, question, sql):
    assert [outcome.status for outcome in checked(executor, question, sql).rules] == ["held"]


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("net revenue", ALL),
        ("net revenue on the web", f"{ALL} where channel = 'web' and status <> 'cancelled'"),
        ("net revenue by month", f"{MONTHLY} group by 1"),
        ("net revenue", f"select sum(order_total) * 0.9 as net_revenue from orders where {DONE}"),
        ("Was haben wir verdient?", "select sum(order_total) as net_revenue from orders"),
        (
            "turnover by country",
            f"with j as (select country, order_total as t {JOINED}) "
            "select country, round(sum(t), 2) from j group by 1",
        ),
        ("AOV by channel", "select channel, avg(order_total) from orders group by 1"),
        ("German buyers", f"select count(*) {JOINED} where country = 'Germany'"),
        ("bookings", ALL),  # its filter is a constant in a joined table
        ("bookings by channel", "select channel, sum(order_total) from orders group by 1"),
        ("sales growth by month", GROWTH.format(MONTHLY)),
        ("closing total", ALL),
        ("closing total by channel", "select channel, sum(order_total) from orders group by 1"),
        ("completed orders", "select count(*) from stg_orders"),
        ("completed orders by channel", "select channel, count(*) from stg_orders group by 1"),
    ],
)
def test_another_figure_is_found_and_its_correction_holds(executor, question, sql):
    [finding] = (f for f in checked(executor, question, sql).findings if f.kind == "metric_differs")
    assert finding.figures
    again = checked(executor, question, finding.corrected_sql)
    assert [outcome.status for outcome in again.rules] == ["held"]


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("net revenue of cancelled orders", f"{ALL} where status = 'cancelled'"),
        ("net revenue plus 10%", f"select sum(order_total) * 1.1 from orders where {DONE}"),
        (
            "the largest net revenue",
            f"select max(order_total) from orders where {DONE}",
        ),
        (
            "net revenue by product",
            f"select product_id, sum(line_total) as net_revenue {ITEMS} where {DONE} group by 1",
        ),
        ("how many purchases are on the web", "select count(*) from stg_orders group by channel"),
        (
            "closing total by customer",
            "select customer_id, sum(order_total) from orders group by 1",
        ),
    ],
)
def test_what_can_not_be_compared_is_neither_held_nor_found(executor, question, sql):
    run = checked(executor, question, sql)
    assert [outcome.status for outcome in run.rules] == ["unchecked"]
    assert "metric_differs" not in [finding.kind for finding in run.findings]


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("the value of completed orders", NET),
        ("the average size of a purchase", "select avg(order_total) from orders"),
        (
            "the share of our purchase catalogue that costs over 10",
            "select 1.0 * count(*) filter (where price > 10) / count(*) from products",
        ),
        (
            "commission on net revenue, at the customer's id in basis points",
            f"select sum(order_total * customer_id / 10000) as commission from orders where {DONE}",
        ),
        (
            "commission on net revenue",
            "select sum(order_total * commission_rate) as commission from orders, "
            f"(select 0.1 as commission_rate) as terms where {DONE}",
        ),
    ],
)
def test_the_name_of_a_metric_may_only_help_to_describe_another_figure(executor, question, sql):
    run = checked(executor, question, sql)
    assert run.rules == ()
    assert "metric_differs" not in [finding.kind for finding in run.findings]


def test_a_figure_built_on_a_metric_must_keep_its_filter(executor):
    sql = "select sum(order_total * customer_id) as commission from orders"
    [outcome] = checked(executor, "commission on net revenue", sql).rules
    assert outcome.status == "broken"


def test_the_answer_names_the_metric_and_is_high(ssev):
    ssev.llm.reply(lambda request: fenced(NET if is_repair(request) else ALL))
    answer = ssev.ask("What are net sales?", "--name=net")
    assert (answer["confidence"], answer["rules"]) == ("high", ["metric net_revenue"])
    assert answer["rows"] == [[pytest.approx(float(ssev.sql(NET, True)[0][0]))]]
    assert "MetricFlow computes it as: SELECT SUM(" in ssev.prompts[0]
    [entry] = yaml.safe_load(ssev.read("analyses/net.yml"))["analyses"]
    assert entry["config"]["meta"]["ssev"]["rules"] == ["metric net_revenue"]


@pytest.mark.parametrize(
    "question", ["What are net sales?", "Quel est le chiffre d'affaires net ?"]
)
def test_one_query_that_follows_the_metric_beats_any_number(ssev, question):
    follows = NET.replace("as total", "as net_revenue")
    answer = ssev.vote(question, [ALL, follows, *[ALL] * 5], "--dry-run")
    assert "completed" in answer["sql"] and answer["rules"] == ["metric net_revenue"]
    assert answer["confidence"] == "medium"
    assert "- net_revenue (Net sales;" in ssev.prompts[0]


def test_a_metric_that_yields_nothing_is_reported_and_not_forced(ssev):
    ssev.llm.reply(f"{ALL} where status = 'cancelled'")
    answer = ssev.ask("What are lost sales?", "--dry-run")
    assert (answer["confidence"], answer["unchecked_rules"]) == ("medium", ["metric lost_sales"])
    assert "yields nothing" in answer["warnings"][0]
    assert not any(map(is_repair, ssev.llm.requests))


def test_without_the_extra_the_manifest_is_shown_and_the_metric_is_unchecked(ssev, monkeypatch):
    monkeypatch.setattr(metric_sql, "find_spec", lambda name: None)
    ssev.llm.reply(ALL)
    answer = ssev.ask("What are bookings?", "--dry-run")
    assert (answer["confidence"], answer["rules"]) == ("medium", [])
    assert "dbt-ssev[metrics]" in answer["warnings"][0]
    assert "is_paid = 1 from paid_orders, joined on its order_id" in ssev.prompts[0]


def test_compiled_sql_is_cached(ssev, monkeypatch):
    first = ssev.json("context", "net sales")
    monkeypatch.setattr(metric_sql, "_compile", None)
    assert ssev.json("context", "net sales")["prompts"] == first["prompts"]


def test_a_repair_prompt_keeps_the_tables_of_the_metric(ssev):
    ssev.llm.reply("select count(nothing) from orders")
    ssev.ask("How many German buyers are there?", "--dry-run", "--effort=single", code=1)
    repairs = [request.prompt.lower() for request in ssev.llm.requests if is_repair(request)]
    assert repairs and all("create table customers" in prompt for prompt in repairs)
