"""What an answer says of the checks that ran on it."""

import pytest

from ssev_dbt.checks import registry
from ssev_dbt.checks.base import Check, PossibleFinding
from ssev_dbt.core.findings import Finding

BY_CHANNEL = "select channel, count(*) as n from orders group by 1 order by 1"


def test_a_restyled_model_keeps_the_checks_of_its_question(ssev):
    ssev.llm.reply(BY_CHANNEL)
    analysis = ssev.ask("Orders by channel", "--dry-run")
    model = ssev.ask("Orders by channel", "--dry-run", "--as=model")
    assert model["dbt_sql"] != analysis["dbt_sql"]
    assert "top_n" in model["checked"]
    assert sorted(model["checked"]) == sorted(analysis["checked"])
    assert not model["not_checked"]


def test_a_terminal_counts_the_checks_and_does_not_list_them(ssev):
    ssev.llm.reply(BY_CHANNEL)
    ran = ssev.ask("Orders by channel", "--dry-run")["checked"]
    printed = ssev("generate", "Orders by channel", "--dry-run").stdout
    assert f"{len(ran)} checks ran" in printed and "fan_out" not in printed


@pytest.mark.parametrize(
    ("check", "why"),
    [
        (lambda context: 1 / 0, "the query could not be followed"),
        (
            lambda context: iter([PossibleFinding(Finding("mine", ""), ("select 'x'::int",))]),
            "a probe could not run",
        ),
    ],
)
def test_a_check_that_does_not_finish_rules_out_high(ssev, monkeypatch, check, why):
    monkeypatch.setattr(registry, "CHECKS", (Check("mine", check), *registry.CHECKS))
    ssev.llm.reply(BY_CHANNEL)
    answer = ssev.ask("Orders by channel", "--dry-run")
    assert (answer["confidence"], answer["not_checked"]) == ("medium", [f"mine: {why}"])
    assert "mine" not in answer["checked"] and "mine" in answer["warnings"][0]
