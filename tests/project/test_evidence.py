import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Evidence, FilterValue, Vote
from ssev_dbt.project.evidence import evidence_block, find_answer, saved_answers, with_evidence
from tests.project.helpers import project_at, wants_parse, write
from tests.support.shop import dbt

FORMAT_1 = (Path(__file__).parent / "data/format_1.yml").read_text(encoding="utf-8")
EVIDENCE = Evidence(
    format=1,
    question="Paid orders by city",
    confidence="high",
    sql_digest="822ae07d4783158b",
    dialect="duckdb",
    columns=("city", "orders"),
    grain=("city",),
    filter_values=(FilterValue("model.shop.orders", "status", "completed"),),
    findings=("fan_out:orders",),
    assumptions=("Paid means completed.",),
    rules=("Amounts are in euros.",),
    warnings=("One city is missing.",),
    votes=(Vote("a/direct", True), Vote("a/simplest", False)),
    picked=True,
    approved="2026-05-04T10:00:00+00:00",
)
SHORT = "format: 1, question: q, confidence: high, sql_digest: x"


def project_with(root, text):
    write(root / "dbt_project.yml", "name: n")
    write(root / "analyses/paid_by_city.sql", "select 1\r\n")
    write(root / "analyses/answers.yml", text)
    return project_at(root)


def rewritten(project, evidence):
    answer = find_answer(project, "paid_by_city")
    text = with_evidence(answer, evidence)
    write(answer.yaml_path, text)
    return text


@pytest.mark.parametrize("text", [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n")])
def test_format_1_stays_readable(tmp_path, text):
    project = project_with(tmp_path, text)
    [answer] = saved_answers(project)
    assert (answer.kind, answer.evidence, answer.stale) == ("analysis", EVIDENCE, False)
    assert saved_answers(project) == [answer]
    write(answer.sql_path, "select 2")
    assert saved_answers(project)[0].stale
    answer.sql_path.unlink()
    assert saved_answers(project) == []


def test_an_entry_may_move_to_a_shared_file(tmp_path):
    project = project_with(tmp_path, "")
    write(tmp_path / "models/marts/m.sql", "select 1")
    write(tmp_path / "models/broken.yml", "not: [ours")
    write(
        tmp_path / "models/all.yaml",
        f"models:\n- name: other\n- name: m\n  meta: {{ssev: {{{SHORT}, approved: 2026-05-04}}}}",
    )
    for name in ("m", "M", "m.sql", "models/marts/m.sql"):
        answer = find_answer(project, name)
        assert (answer.kind, answer.yaml_path.name) == ("model", "all.yaml")
    assert answer.evidence.approved == "2026-05-04"
    with pytest.raises(UsageError, match="Did you mean m"):
        find_answer(project, "mm")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "has format 2.*Upgrade dbt-ssev"),
        ("grain: [city]", "grain: 3", "paid_by_city in .*answers.yml is damaged.*grain"),
        ("grain: [city]", "grain: [city", "answers.yml is not valid YAML at line"),
    ],
)
def test_evidence_that_we_cannot_read_is_named(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=message):
        saved_answers(project_with(tmp_path, FORMAT_1.replace(old, new)))


@pytest.mark.parametrize(
    ("before", "block", "after"),
    [
        (
            "\ufeff# Área 売上 🎉\r\nanalyses:\r\n-   name: paid_by_city\r\n"
            "    config:\r\n     meta:\r\n      ",
            "ssev:\r\n        format: 1\r\n        later: kept\r\n        question: |\r\n"
            "          q\r\n        confidence: high\r\n        sql_digest: x",
            "  # note\r\n\r\n      # theirs\r\n      owner: &o 'me'\r\n-   name: b\r\n",
        ),
        (
            "analyses: [{name: paid_by_city, config: {meta: {a: 1, ",
            f"ssev: {{{SHORT}, later: kept}}",
            ", b: \"{{ var('b') }}\"}}}]",
        ),
    ],
)
def test_new_evidence_leaves_the_rest_of_the_file_alone(tmp_path, before, block, after):
    project = project_with(tmp_path, before + block + after)
    text = rewritten(project, EVIDENCE)
    assert text.startswith(before)
    assert text.endswith(after)
    assert "later: kept" in text
    assert "\r" not in before or "\n" not in text.replace("\r\n", "")
    assert find_answer(project, "paid_by_city").evidence == EVIDENCE


@given(st.text() | st.text("{}%#'\"\\ \n\r\x85:-"))
def test_any_question_survives(tmp_path_factory, question):
    project = project_with(tmp_path_factory.mktemp("any"), FORMAT_1)
    rewritten(project, evidence := replace(EVIDENCE, question=question))
    assert find_answer(project, "paid_by_city").evidence == evidence


def test_jinja_in_a_question_survives_dbt(shop_copy):
    question = 'Who is "VIP": {{ name }} {% endraw %}\n{# */ in Zürich\\?\n'
    evidence = replace(EVIDENCE, question=question, assumptions=("{{ 1 }}", "007", "true"))
    entry = {
        "name": "odd",
        "description": "Odd",
        "config": {"meta": {"ssev": evidence_block(evidence)}},
    }
    write(shop_copy / "analyses/odd.sql", "select 1")
    write(shop_copy / "analyses/odd.yml", yaml.safe_dump({"version": 2, "analyses": [entry]}))
    assert not wants_parse(shop_copy)

    dbt(shop_copy, "parse")
    node = json.loads((shop_copy / "target/manifest.json").read_bytes())["nodes"][
        "analysis.shop.odd"
    ]
    stored = node["config"]["meta"]["ssev"]
    assert (stored["question"], tuple(stored["assumptions"])) == (question, evidence.assumptions)
    project = project_at(shop_copy)
    assert find_answer(project, "odd").evidence == evidence
    assert "odd" not in [example.name for example in project.catalog().examples]
