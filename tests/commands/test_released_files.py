"""Release 0.1.0 wrote data/release_0_1_0/project into the shop, and as_read.json is how it read
those files back. Neither is ever written again."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from ssev_dbt.core.config import load_settings
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.project import Project
from tests.support.command import fenced
from tests.support.shop import dbt

RELEASED = Path(__file__).parent / "data" / "release_0_1_0"
AS_READ = json.loads((RELEASED / "as_read.json").read_text(encoding="utf-8"))


def plain(value):
    return json.loads(msgspec.json.encode(value))


def holds(new, old):
    """Later releases may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def stored(ssev):
    return {answer.name: answer for answer in saved_answers(Project(ssev.root, DbtOptions()))}


@pytest.fixture
def upgraded(ssev):
    skipped = shutil.ignore_patterns("ssev.yml")
    shutil.copytree(RELEASED / "project", ssev.root, dirs_exist_ok=True, ignore=skipped)
    return ssev


def test_every_setting_is_read_as_it_was():
    assert holds(plain(load_settings(RELEASED / "project", {})), AS_READ["settings"])


def test_all_evidence_is_read_as_it_was(upgraded):
    answers = stored(upgraded)
    assert answers.keys() == AS_READ["evidence"].keys()
    for name, answer in answers.items():
        assert holds(plain(answer.evidence), AS_READ["evidence"][name]), name
        assert not answer.stale


def test_the_answers_can_be_checked_approved_and_revised(upgraded):
    dbt(upgraded.root, "run", "--select", "stg_payments+", "int_customers_by_customer+")
    upgraded("check", *AS_READ["evidence"])

    upgraded("approve", "picked_count")
    approved = stored(upgraded)["picked_count"].evidence
    assert approved.approved and holds(plain(approved), AS_READ["evidence"]["picked_count"])

    # The digests in `written` still tell our tests of the old column from a person's.
    upgraded.llm.reply(fenced("select channel, count(*) as orders from orders group by 1"))
    revised = upgraded.ask("By channel", "--revise=orders_per_customer")
    assert "No longer a column" not in upgraded.read(revised["files"][1])
    assert "name: customer_id" not in upgraded.read(revised["files"][1])
