"""A project with a semantic layer, no tests, role codes, and supertypes with their subtypes."""

import shutil
from pathlib import Path

import pytest

from ssev_dbt import Ssev
from ssev_dbt.warehouse.worker import ConnectionWorker
from tests.support.shop import build_once, dbt, private_copy

QUESTION = "Total premium by agent"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    def build(folder):
        shutil.copytree(Path(__file__).with_name("insurance"), folder)
        dbt(folder, "build")

    return build_once(tmp_path_factory, "built_insurance", build)


@pytest.fixture
def project(built, tmp_path):
    return private_copy(built, tmp_path / "insurance")


def prompt(project, question=QUESTION, **options):
    with Ssev(project, profiles_dir=project, **options) as ssev:
        return ssev.context(question).prompts[0].messages[-1]["content"]


def joins(text):
    return text.partition("Joins:\n")[2].partition("\n\n")[0].splitlines()


def line(text, table, column):
    body = text.partition(f"CREATE TABLE {table} (\n")[2].partition("\n);")[0]
    return next(each for each in body.splitlines() if each.startswith(f"  {column} "))


def test_each_join_is_shown_once_with_its_cardinality(project):
    unmatched = "; some right rows have no match"
    amounts = "policy_amount.policy_amount_identifier: one to one"
    assert joins(prompt(project)) == [
        "- agreement_party_role.agreement_identifier = policy.policy_identifier: many to one",
        "- agreement_party_role.party_identifier = party.party_identifier: many to one",
        "- agreement_party_role.party_role_code = party_role.party_role_code: many to one"
        + unmatched,
        "- claim.covered_by = policy.policy_identifier: many to one" + unmatched,
        "- deductible.deductible_identifier = " + amounts + unmatched,
        "- policy_amount.policy_identifier = policy.policy_identifier: many to one" + unmatched,
        "- premium.policy_amount_identifier = " + amounts + unmatched,
    ]


def test_an_entity_is_a_key_only_if_the_data_says_so_and_codes_are_listed(project):
    text = prompt(project)
    assert "PRIMARY KEY" in line(text, "policy", "policy_identifier")
    repeated = line(text, "agreement_party_role", "agreement_identifier")
    assert "PRIMARY KEY" not in repeated and "not unique" in repeated
    assert "REFERENCES" not in line(text, "claim", "party_identifier")
    assert "'AG', 'PH'" in line(text, "agreement_party_role", "party_role_code")
    assert "'AG', 'PH', 'UW'" in line(text, "party_role", "party_role_code")


@pytest.mark.parametrize("options", [{"offline": True}, {"samples": False}])
def test_with_no_data_to_read_nothing_is_shown_as_a_fact(project, options):
    text = prompt(project, **options)
    assert "PRIMARY KEY" not in text and "REFERENCES" not in text
    assert len(joins(text)) >= 4
    assert all(each.endswith("not checked") for each in joins(text))


def test_a_warm_prompt_is_the_cold_one_and_needs_no_login(project, monkeypatch):
    cold = prompt(project)
    shutil.rmtree(project / "target" / "ssev")
    prompt(project, "Claims in 2021 for policy P-7", context_tokens=500)
    assert prompt(project) == cold
    monkeypatch.setattr(ConnectionWorker, "__init__", lambda *_, **__: pytest.fail("logged in"))
    assert prompt(project) == cold
