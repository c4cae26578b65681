"""How often the checks raise a finding on queries that are known to be right.

    python -m benchmarks.false_findings DATA_FOLDER [--part spider|defog|shapes] [--show]

Spider dev runs on dbt-sqlite, with the recorded replies too; defog runs on a real Postgres.
Spider's training questions have no databases here, so they meet only the checks that need none.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from benchmarks import datasets
from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.live import live_catalog
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.compare import same_rows
from ssev_dbt.warehouse.warehouse import Warehouse

# The kinds that no count on the data stands behind.
UNCONFIRMED = {
    *("wrong_join", "no_count", "no_average", "no_median", "no_table", "top_n", "absent_filter"),
    *("wrong_order", "wrong_period", "wrong_weekday", "dead_condition"),
}
SETTINGS = Settings(query_timeout=20)


class Bench:
    """Runs and checks queries on one database."""

    def __init__(self, session, catalog: Catalog) -> None:
        cache = Cache(None)
        self.session = session
        self.guard = Guard(live_catalog(catalog, session, cache, "", SETTINGS))
        privacy = Privacy(self.guard.catalog, SETTINGS, cache)
        values = Values(self.guard, session, privacy, cache, "", SETTINGS)
        self.checker = Checker(self.guard, session, values, privacy)

    def check(self, sql: str, question: str):
        query = self.guard.admit(sql)
        result = self.session.run(query)
        start = time.perf_counter()
        findings = self.checker.check(query, result, question)
        return query, result, findings, time.perf_counter() - start


class Tally:
    def __init__(self, name: str, show: bool) -> None:
        self.name, self.show = name, show
        self.checked: list[set[str]] = []
        self.seconds: list[float] = []
        self.unrun = 0

    def add(self, question: str, sql: str, findings: tuple[Finding, ...], seconds: float) -> None:
        self.checked.append({finding.kind for finding in findings})
        self.seconds.append(seconds)
        for finding in findings if self.show else ():
            print(f"[{finding.kind}] {finding.message}\n    {question}\n    {sql}")

    def report(self) -> None:
        total = len(self.checked)
        print(f"\n{self.name}: {total} gold queries checked, {self.unrun} would not run")
        print(f"median check {median(self.seconds) * 1000:.1f} ms")
        rows = Counter(kind for kinds in self.checked for kind in kinds)
        rows["any that the data confirms"] = sum(bool(k - UNCONFIRMED) for k in self.checked)
        rows["any other"] = sum(bool(k & UNCONFIRMED) for k in self.checked)
        for kind, count in rows.items():
            print(f"  {kind:28} {count:4} {count / total:7.2%}")


@contextmanager
def opened(folder: Path, adapter: str, profile: str, catalog: Catalog) -> Iterator[Bench]:
    connection = Connection(adapter, str(folder), str(folder), profile, "dev")
    warehouse = Warehouse(connection, SETTINGS)
    try:
        with warehouse.session() as session:
            yield Bench(session, catalog)
    finally:
        warehouse.close()


def by_database(questions: list[datasets.Question]) -> dict[str, list[datasets.Question]]:
    groups = defaultdict(list)
    for question in questions:
        groups[question.db_id].append(question)
    return groups


def check_gold(bench: Bench, asked: datasets.Question, tally: Tally):
    try:
        query, result, findings, seconds = bench.check(asked.gold, asked.question)
    except QueryError:
        tally.unrun += 1
        return None
    tally.add(asked.question, asked.gold, findings, seconds)
    return query, result, findings


def spider(data: Path, scratch: Path, show: bool) -> None:
    tally, catalogs = Tally("Spider dev", show), datasets.spider_catalogs(data)
    replies = []  # its kinds of finding, whether it is wrong, and whether its gold is clean
    for db_id, questions in by_database(datasets.spider_questions(data)).items():
        folder = datasets.spider_project(data, db_id, scratch / db_id)
        with opened(folder, "sqlite", "spider", catalogs[db_id]) as bench:
            for asked in questions:
                if not (checked := check_gold(bench, asked, tally)):
                    continue
                gold, expected, gold_findings = checked
                for sql, times in Counter(asked.replies.values()).items():
                    with suppress(QueryError):
                        _, result, findings, _ = bench.check(sql, asked.question)
                        wrong = not same_rows(expected, result, gold.ordered)
                        kinds = {finding.kind for finding in findings} or {"no finding"}
                        replies += [(kinds, wrong, not gold_findings)] * times
    tally.report()
    print("\nRecorded replies that ran: how many, and how often wrong")
    print(f"  {'':16} {'all questions':>16} {'gold has no finding':>22}")
    for kind in sorted({kind for kinds, _, _ in replies for kind in kinds}):
        every = [wrong for kinds, wrong, _ in replies if kind in kinds]
        clean = [wrong for kinds, wrong, is_clean in replies if kind in kinds and is_clean]
        cells = (f"{len(w):5} {sum(w) / len(w):7.1%}" if w else "0" for w in (every, clean))
        print(f"  {kind:16} {next(cells):>16} {next(cells):>22}")


def defog(data: Path, scratch: Path, show: bool) -> None:
    from tests.support.engines import postgres_connection, postgres_server

    tally, catalogs = Tally("defog on Postgres", show), datasets.defog_catalogs(data)
    with postgres_server() as server:
        for db_id, questions in by_database(datasets.defog_questions(data)).items():
            postgres_connection(server).cursor().execute(f"create database {db_id}")
            target = server | {"dbname": db_id}
            script = (data / "defog" / "databases" / f"{db_id}.sql").read_text(encoding="utf-8")
            postgres_connection(target).cursor().execute(script)
            profiles = {"defog": {"target": "dev", "outputs": {"dev": target}}}
            (scratch / "profiles.yml").write_text(json.dumps(profiles))
            (scratch / "dbt_project.yml").write_text("name: defog\nprofile: defog\n")
            with opened(scratch, "postgres", "defog", catalogs[db_id]) as bench:
                for asked in questions:
                    check_gold(bench, asked, tally)
    tally.report()


def shapes(data: Path, scratch: Path, show: bool) -> None:
    tally, catalogs = Tally("Spider train, with no data", show), datasets.spider_catalogs(data)
    for db_id, questions in by_database(datasets.spider_questions(data, "train")).items():
        guard = Guard(catalogs[db_id])
        checker = Checker(guard, None, None, Privacy(guard.catalog, SETTINGS, Cache(None)))
        for asked in questions:
            try:
                query = guard.admit(asked.gold)
            except QueryError:
                tally.unrun += 1
                continue
            start = time.perf_counter()
            findings = checker.check(query, None, asked.question)
            shape = tuple(f for f in findings if f.kind in UNCONFIRMED)
            tally.add(asked.question, asked.gold, shape, time.perf_counter() - start)
    tally.report()


def main() -> None:
    parts = {"spider": spider, "defog": defog, "shapes": shapes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=parts, action="append")
    parser.add_argument("--show", action="store_true", help="print each finding on a gold query")
    options = parser.parse_args()
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
    for name in options.part or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](options.data, Path(scratch), options.show)


if __name__ == "__main__":
    main()
