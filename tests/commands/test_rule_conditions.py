"""Rules become conditions, by a model or in ssev.yml, and queries are held to them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.support.command import fenced, is_repair
from tests.support.scripted_model import Raw

ALL = "select sum(order_total) as total from orders"
NET = f"{ALL} where status <> 'cancelled'"
MEANS = "the total of orders that were not cancelled"
TERM = f"net sales: {MEANS}"
PROPOSAL = {"rule": 1, "table": "orders", "where": "status <> 'cancelled'", "complete": True}
RULE = "Cancelled orders never count."
WRITTEN = {"rule": RULE, "table": "orders", "where": "status <> 'cancelled'"}


def configure(ssev, **settings):
    ssev.write("ssev.yml", yaml.safe_dump({"version": 1, **settings}))


def asks_for_conditions(request):
    return "Turn each rule above into conditions" in request.prompt


def script(ssev, conditions, first, repaired=None):
    def reply(request):
        if asks_for_conditions(request):
            return (
                f"```json\n{json.dumps(conditions)}\n```"
                if isinstance(conditions, list)
                else conditions
            )
        return fenced(repaired if repaired and is_repair(request) else first)

    ssev.llm.reply(reply)


def calls_for_conditions(ssev):
    return sum(map(asks_for_conditions, ssev.llm.requests))


def test_a_term_is_turned_into_a_condition_once_and_a_right_answer_is_high(ssev):
    configure(ssev, terms={"net sales": MEANS, "whale": "a customer who spends much"})
    before = ssev.json("context", "What are net sales?")
    assert "No condition yet" in before["notes"][-1] and not ssev.llm.requests

    script(ssev, [PROPOSAL], ALL, repaired=NET)
    answer = ssev.ask("What are net sales?", "--name=net")
    assert (answer["confidence"], answer["rules"], answer["unchecked_rules"]) == (
        "high",
        [TERM],
        [],
    )
    assert "cancelled" in answer["sql"]
    [entry] = yaml.safe_load(ssev.read("analyses/net.yml"))["analyses"]
    assert entry["config"]["meta"]["ssev"]["rules"] == [TERM]

    assert ssev.ask("the total of all orders", "--dry-run")["rules"] == []
    ssev.ask("the total of whales", "--dry-run")
    assert calls_for_conditions(ssev) == 1
    shown = ssev("context", "What are net sales?").output
    assert "orders where status <> 'cancelled', for net sales" in shown


def test_questions_asked_at_once_share_the_call_for_conditions(ssev):
    configure(ssev, terms={"net sales": MEANS})
    script(ssev, [PROPOSAL], NET)
    with ssev.api() as api, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: api.generate("net sales", dry_run=True), range(4)))
    assert [list(answer.rules) for answer in answers] == [[TERM]] * 4
    assert calls_for_conditions(ssev) == 1


def test_a_query_that_keeps_breaking_a_term_is_not_high(ssev):
    configure(ssev, terms={"net sales": MEANS})
    script(ssev, [PROPOSAL], ALL)
    answer = ssev.ask("What are net sales?", "--dry-run")
    assert (answer["confidence"], answer["rules"]) == ("medium", [])
    assert "does not follow the rule" in answer["warnings"][0]
    assert any("as written, and" in r.prompt for r in ssev.llm.requests if is_repair(r))


@pytest.mark.parametrize(
    "change",
    [
        {"table": "nowhere"},
        {"where": "no_such_column = 1"},
        {"where": "status = 'Done'"},
        {"where": "true"},
        {"where": "status <> 'x'); drop table orders; select (1"},
        {"where": "status <> 'x') union select (1"},
        {"where": "status in (select * from read_csv('notes.csv'))"},
        {"where": "status <> '{{ env_var(\"HOME\") }}' and {{ run_query('select 1') }}"},
        {"rule": 7},
        {"when": "net"},
    ],
)
def test_an_unsound_condition_is_dropped_and_the_term_is_unchecked(ssev, change):
    configure(ssev, terms={"net sales": MEANS})
    script(ssev, [PROPOSAL | change], NET)
    answer = ssev.ask("What are net sales?", "--dry-run", "--effort=single")
    assert (answer["rules"], answer["unchecked_rules"]) == ([], [TERM])
    assert ssev.json("context", "net sales")["conditions"] == []


def test_a_condition_for_part_of_a_rule_is_enforced_and_the_rule_stays_unchecked(ssev):
    configure(ssev, terms={"net sales": MEANS})
    script(ssev, [PROPOSAL | {"complete": False}], ALL, repaired=NET)
    answer = ssev.ask("What are net sales?", "--dry-run")
    assert "cancelled" in answer["sql"]
    assert (answer["confidence"], answer["rules"], answer["unchecked_rules"]) == (
        "medium",
        [],
        [TERM],
    )


def test_a_failed_call_costs_no_answer_and_is_tried_again(ssev):
    configure(ssev, rules=[RULE])
    script(ssev, Raw(status=400), NET)
    assert ssev.ask("the total of orders", "--dry-run")["unchecked_rules"] == [RULE]
    script(ssev, [PROPOSAL], NET)
    assert ssev.ask("the total of orders", "--dry-run")["rules"] == [RULE]


@pytest.mark.parametrize(
    ("question", "sql", "rules", "is_broken"),
    [
        ("the total of orders", NET, [RULE], False),
        ("the total of orders", f"{ALL} where status = 'completed'", [RULE], False),
        ("the total of cancelled orders", f"{ALL} where status = 'cancelled'", [], False),
        ("the total of orders, including cancelled ones", ALL, [], False),
        ("orders by status", "select status, count(*) from orders group by 1", [], False),
        ("How many products are there?", "select count(*) from products", [], False),
        ("the total of orders", ALL, [], True),
        ("the total of orders, without cancelled ones", ALL, [], True),
        ("How many orders are there?", "select count(*) from stg_orders", [], True),
    ],
)
def test_a_written_condition_needs_no_call(ssev, question, sql, rules, is_broken):
    configure(ssev, rules=[WRITTEN])
    script(ssev, [], sql)
    answer = ssev.ask(question, "--dry-run")
    assert (answer["rules"], answer["unchecked_rules"]) == (rules, [])
    assert any("does not follow the rule" in warning for warning in answer["warnings"]) == is_broken
    assert not calls_for_conditions(ssev) and RULE in ssev.prompts[0]


DONE = "status = 'completed'"
ONLY_DONE = f"sum(case when {DONE} then order_total end)"
COUNT_DONE = f"(select count(*) from orders where {DONE})"


@pytest.mark.parametrize(
    ("columns", "is_held"),
    [
        (f"count(*) as n, {ONLY_DONE} as revenue", True),
        (f"sum(order_total) as booked, {ONLY_DONE} as revenue", True),
        (f"sum(order_total) as revenue, {ONLY_DONE} as other", False),
        (f"sum(order_total) as total, {COUNT_DONE} as n", False),
    ],
)
def test_a_rule_for_one_figure_must_hold_for_that_figure(ssev, columns, is_held):
    configure(ssev, rules=[WRITTEN | {"where": DONE, "when": "revenue"}])
    with ssev.api() as api:
        answer = api.verify("revenue, and one more figure", [f"select {columns} from orders"])
    assert (answer.rules, bool(answer.warnings)) == ((RULE,) * is_held, not is_held)


def test_grouping_by_a_key_does_not_set_its_rule_aside(ssev):
    configure(ssev, rules=[WRITTEN | {"where": "customer_id <> 2"}])
    sql = "select customer_id, count(*) as n from orders group by 1"
    with ssev.api() as api:
        assert "does not follow" in api.verify("orders per customer", [sql]).warnings[0]


def test_a_condition_may_hold_a_subquery(ssev):
    where = "customer_id not in (select customer_id from customers where country = 'Germany')"
    configure(
        ssev, rules=[{"rule": "Germany is reported apart.", "table": "orders", "where": where}]
    )
    joined = f"{ALL} join customers using (customer_id) where country <> 'Germany'"
    with ssev.api() as api:
        assert api.verify("the total", [joined]).rules == ("Germany is reported apart.",)
        assert "does not follow" in api.verify("the total", [ALL]).warnings[0]


def test_check_and_review_enforce_a_written_condition_with_no_model(ssev):
    ssev.llm.reply(ALL)
    ssev.ask("the total of orders", "--name=total")
    ssev.ask("the total of orders, cancelled ones too", "--name=everything")
    asked = len(ssev.llm.requests)
    configure(ssev, rules=[WRITTEN])
    assert "does not follow the rule" in " ".join(ssev("check", "total", code=1).output.split())
    ssev("check", "everything")
    models = {model["name"]: model for model in ssev.json("review", "total", code=1)["models"]}
    assert [(f["kind"], f["level"]) for f in models["total"]["findings"]] == [
        ("broken_rule", "error")
    ]
    ssev("approve", "total")
    ssev("check", "total")
    assert len(ssev.llm.requests) == asked


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"table": "ordres"}, "no table ordres"),
        ({"where": "staus = 'x'"}, "staus"),
        ({"where": "count(order_id) > 1"}, "aggregates"),
        ({"where": None}, "`where` is missing"),
        ({"wen": "x"}, "`when`"),
    ],
)
def test_a_wrong_condition_stops_the_command(ssev, change, words):
    configure(ssev, rules=[WRITTEN | change])
    assert words in " ".join(ssev("context", "orders", code=2).output.split())


def test_add_rule_keeps_written_conditions(ssev):
    configure(ssev, rules=[WRITTEN])
    with ssev.api() as api:
        api.add_rule("Totals are in euros.")
    assert yaml.safe_load(ssev.read("ssev.yml"))["rules"] == [WRITTEN, "Totals are in euros."]
