"""Running the real command line from a benchmark, and marking Spider answers independently."""

import json
import os
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from itertools import permutations
from pathlib import Path

import yaml

from benchmarks.datasets import Question, spider_database, spider_project

QUIET = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def ssev_json(project: Path, *args: str) -> dict:
    done = subprocess.run(
        [sys.executable, "-m", "ssev_dbt", *args, "--profiles-dir", ".", "--json"],
        cwd=project,
        env=os.environ | QUIET,
        stdout=subprocess.PIPE,
    )
    report = json.loads(done.stdout)
    if "error" in report:
        raise SystemExit(f"{project}: {report['error']}")
    return report


def eval_spider(
    data: Path, work: Path, questions: list[Question], *args: str, settings: str = ""
) -> list[tuple[Question, dict]]:
    """`dbt-ssev eval` on each database's questions, as a dbt-sqlite project under `work`."""
    scored = []
    for db_id in dict.fromkeys(question.db_id for question in questions):
        project = work / db_id
        if not project.exists():
            spider_project(data, db_id, project)
        own = [question for question in questions if question.db_id == db_id]
        items = [{"question": question.question, "sql": question.gold} for question in own]
        (project / "questions.yml").write_text(yaml.safe_dump({"questions": items}), "utf-8")
        (project / "ssev.yml").write_text(settings, "utf-8")
        report = ssev_json(project, "eval", "questions.yml", *args)
        scored += zip(own, report["questions"], strict=True)
    return scored


def spider_rows(data: Path, db_id: str, sql: str | None) -> list[tuple] | None:
    uri = f"{spider_database(data, db_id).resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        database.text_factory = lambda raw: raw.decode(errors="replace")
        database.set_progress_handler(lambda: 1, 200_000_000)  # ends a runaway query
        try:
            rows = database.execute(sql).fetchall() if sql else None
        except (sqlite3.Error, sqlite3.Warning):
            return None
    return rows and [tuple(round(c, 6) if isinstance(c, float) else c for c in row) for row in rows]


def is_right(data: Path, question: Question, sql: str | None) -> bool:
    """The gold rows as a multiset, in any column order; in order where the gold has ORDER BY."""
    gold, given = (spider_rows(data, question.db_id, text) for text in (question.gold, sql))
    if not gold or not given:
        return gold == given == []
    if len(gold) != len(given) or len(gold[0]) != len(given[0]):
        return False
    shape = list if "order by" in " ".join(question.gold.lower().split()) else Counter
    return any(
        shape(gold) == shape(tuple(row[at] for at in order) for row in given)
        for order in permutations(range(len(gold[0])))
    )
