"""No rule is called applied without a check, and none is dropped in silence."""

import pytest
import yaml

from ssev_dbt.context.rules import RULE_CHARS, rules_left_out
from ssev_dbt.core.settings import Settings
from tests.support.command import fenced

TOTAL = "select sum(order_total) as total from orders"
NET = "the total of orders that were not refunded"
TEST_ACCOUNT = "Customer 2 is our own test account; leave it out."


def configure(ssev, **settings):
    ssev.write("ssev.yml", yaml.safe_dump(settings))


def many_rules(count):
    rule = "In region {}, order totals are reported in whole euros, after tax and shipping."
    return [*map(rule.format, range(count)), TEST_ACCOUNT]


@pytest.mark.parametrize(
    "settings", [{"terms": {"net sales": NET}}, {"rules": [f"Net sales means {NET}."]}]
)
def test_a_definition_that_the_question_names_is_not_called_applied(ssev, settings):
    configure(ssev, **settings)
    ssev.llm.reply(TOTAL)
    answer = ssev.ask("What are net sales?", "--name=net")
    assert (answer["confidence"], answer["rules"]) == ("medium", [])
    assert NET in answer["unchecked_rules"][0] and "not checked" in answer["warnings"][0]
    [entry] = yaml.safe_load(ssev.read("analyses/net.yml"))["analyses"]
    assert "rules" not in entry["config"]["meta"]["ssev"]
    assert ssev.ask("the total of orders", "--dry-run")["confidence"] == "high"
    with ssev.api() as api:
        queries = [TOTAL, f"{TOTAL} where true", f"{TOTAL} where order_id > 0"]
        assert api.verify("What are net sales?", queries).confidence == "medium"


def test_a_rule_with_no_condition_is_shown_as_unchecked(ssev):
    configure(ssev, rules=["Totals are in euros.", TEST_ACCOUNT])
    ssev.llm.reply(fenced(TOTAL, "Explanation: Adds up orders, following R2."))
    answer = ssev.ask("revenue", "--dry-run")
    assert (answer["rules"], answer["unchecked_rules"]) == (
        [],
        ["Totals are in euros.", TEST_ACCOUNT],
    )


def test_forty_rules_are_all_sent(ssev):
    configure(ssev, rules=many_rules(40))
    ssev.llm.reply(TOTAL)
    assert ssev.ask("the sum of order totals", "--dry-run")["warnings"] == []
    assert all(rule in ssev.prompts[-1] for rule in many_rules(40))


def test_rules_that_do_not_fit_are_counted_and_rule_out_high(ssev):
    rules = many_rules(200)
    configure(ssev, rules=rules)
    ssev.llm.reply(TOTAL)
    answer = ssev.ask("the sum of order totals", "--dry-run")
    missing = sum(rule not in ssev.prompts[-1] for rule in rules)
    assert answer["confidence"] == "medium"
    assert f"leaves out {missing} rules" in answer["warnings"][0]
    assert answer["warnings"][0] in ssev.json("context", "the sum of order totals")["notes"]


def test_only_a_term_of_the_question_counts_as_left_out():
    settings = Settings(terms={"whale": "x" * RULE_CHARS, "minnow": "small", "shark": "other"})
    shown = [f"whale: {settings.terms['whale']}"]
    assert rules_left_out("whales and minnows", shown, settings) == ["minnow: small"]
