"""Runs cases/KIND.yml and the examples in each check's docstring on the store's tables."""

import json
import re
from pathlib import Path

import msgspec
import pytest
import yaml

from ssev_dbt.checks.registry import CHECKS
from ssev_dbt.llm.statements import take_understanding
from tests.checks import manual
from tests.support.engines import ENGINES
from tests.support.store import Store, store_catalog

FOLDER = Path(__file__).parent / "cases"
BY_KIND = {check.kind: check for check in CHECKS}


class Case(msgspec.Struct, forbid_unknown_fields=True):
    sql: str
    question: str = ""
    understood: dict | None = None  # as a generator's reply states it
    engines: list[str] | str = msgspec.field(default_factory=lambda: ["duckdb"])  # or "all"
    # Of a failing case's one finding.
    subject: str | None = None
    but: list[str] = msgspec.field(default_factory=list)  # left out of "all"
    message: str | None = None
    figures: str | None = None
    level: str | None = None
    probed: bool | None = None  # whether it takes a query to clear a passing case

    def findings(self, store):
        line = f"Understood: {json.dumps(self.understood)}"
        stated = self.understood and take_understanding(line)[0]
        return store.check(self.sql, self.question, stated)


def example(text):
    notes = dict(re.findall(r"^-- (Question|Understood|Engine): (.*)\n", text, re.MULTILINE))
    understood = json.loads(notes.get("Understood", "null"))
    return Case(text, notes.get("Question", ""), understood, [notes.get("Engine", "duckdb")])


def cases(verdict):
    found = []
    for kind, check in BY_KIND.items():
        listed = yaml.safe_load((FOLDER / f"{kind}.yml").read_text(encoding="utf-8"))[verdict]
        _, bad, good = manual.parts(check)
        own = [example(bad if verdict == "fail" else good), *msgspec.convert(listed, list[Case])]
        for number, case in enumerate(own):  # the docstring's is number 0
            engines = ENGINES if case.engines == "all" else case.engines
            for engine in (engine for engine in engines if engine not in case.but):
                found.append(pytest.param(engine, kind, case, id=f"{engine}-{kind}-{number}"))
    return sorted(found, key=lambda param: param.values[0])


@pytest.mark.parametrize(("engine", "kind", "case"), cases("fail"))
def test_fails(store, engine, kind, case):
    findings = case.findings(store)
    assert {finding.kind for finding in findings} == {kind}
    for name in ("subject", "message", "figures", "level"):
        if (expected := getattr(case, name)) is not None:
            assert [getattr(finding, name) for finding in findings] == [expected]
    if BY_KIND[kind].needs_question:
        assert store.check(case.sql) == ()
    if case.figures:
        assert kind not in [finding.kind for finding in store.check(findings[0].corrected_sql)]


@pytest.mark.parametrize(("engine", "kind", "case"), cases("pass"))
def test_passes(store, engine, kind, case):
    assert case.findings(store) == ()
    if case.probed is not None:
        assert (store.session.queries > 1) == case.probed
        assert store.checker.check(*store.run(case.sql), "", trust_keys=False) == ()
    if case.probed is False:
        assert Store(None, store_catalog(store.guard.catalog.dialect)).found(case.sql) == []


def test_the_manual_is_current():
    hint = "Run `python -m tests.checks.manual`."
    assert manual.PAGE.read_text(encoding="utf-8") == manual.current_page(), hint


def test_each_check_is_listed_once_under_the_name_of_its_module():
    assert sorted(path.stem for path in FOLDER.iterdir()) == sorted(c.kind for c in CHECKS)
    assert all(check.find.__module__ == f"ssev_dbt.checks.{check.kind}" for check in CHECKS)
