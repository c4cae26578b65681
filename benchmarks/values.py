"""How often a value that a gold query filters on is in the value text of the chosen tables.

    python -m benchmarks.values DATA_FOLDER

Spider runs through dbt-sqlite, and defog on a Postgres server that this starts and stops. The
question itself does not count as text: the value must be shown, exactly, under its own column.
For a LIKE pattern, any value that it matches will do.

"Personal" means a column that is never read, by its name or the shape of a value. One that is
only withheld, for want of a reason to show it, counts among the rest.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks import datasets
from ssev_dbt.checks.filters import filters
from ssev_dbt.context.budget import prompt_budget
from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.live import live_catalog
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.context.values.text import value_literal
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.progress import SILENT
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.sql.dialects import literal, quote, quote_short
from ssev_dbt.sql.guard import Guard
from tests.support.engines import postgres_connection, postgres_server, sqlite_target
from tests.warehouse.helpers import warehouse_for

SETTINGS = Settings()


class Tally:
    def __init__(self):
        self.counts = Counter()
        self.misses = []
        self.added = []  # characters of value text, by question
        self.ddl = []
        self.seconds = []  # of a warm call

    def report(self, name):
        counts = self.counts
        shown, total, personal = counts["shown"], counts["values"], counts["personal"]
        print(
            f"| {name} | {total} | {shown / total:.1%} | {personal}"
            f" | {shown / (total - personal):.1%} | {counts['withheld']}"
            f" | {statistics.mean(self.added):,.0f} | {statistics.mean(self.ddl):,.0f}"
            f" | {statistics.median(self.seconds) * 1000:.0f} |"
        )


def measure(target, catalog, questions, folder, embedder, tally):
    with closing(warehouse_for(target, folder)) as warehouse, warehouse.session() as session:
        cache = Cache(folder / "cache")
        catalog = live_catalog(catalog, session, cache, "", SETTINGS)
        guard, privacy = Guard(catalog), Privacy(catalog, SETTINGS, cache)
        retriever = Retriever(catalog, SETTINGS, embedder, cache, SILENT)
        live = Values(guard, session, privacy, cache, "", SETTINGS)
        live.of(catalog.tables, "")
        for question in questions:
            if not (wanted := _existing_filters(question, guard, session, live)):
                continue
            tables = retriever.choose(question.question).tables
            ddl_chars = sum(len(ddl(table, catalog)) for table in tables)
            start = time.perf_counter()
            warm = Values(guard, session, Privacy(catalog, SETTINGS, cache), cache, "", SETTINGS)
            text = warm.of(tables, question.question, prompt_budget(SETTINGS).for_values(ddl_chars))
            tally.seconds.append(time.perf_counter() - start)
            tally.ddl.append(ddl_chars)
            tally.added.append(
                sum(len(v.sample) + sum(map(len, v.notes.values())) for v in text.values())
            )
            for table, column, literals in wanted:
                shown = _holds(text.get(table.id), column, literals)
                personal = privacy.is_personal(table, column)
                tally.counts.update(values=1, shown=shown, personal=personal)
                withheld = not personal and not privacy.may_show(table, column, ())
                tally.counts.update(withheld=withheld)
                if not shown:
                    cause = "personal" if personal else "missed"
                    miss = f"{cause}: {table.name}.{column} = {literals[0]} | {question.question}"
                    tally.misses.append(miss)


def _existing_filters(question, guard, session, values):
    """Each filter's table and column, and the stored values that it matches, as literals."""
    try:
        query = guard.admit(question.gold)
    except Refused:
        return []
    existing = []
    for found in {(f.table.id, f.column.name, f.value): f for f in filters(query)}.values():
        table, column, dialect = found.table, found.column.name, query.dialect
        if found.probe:  # a pattern, or a comparison that ignores case
            name = quote(column, dialect)
            test = f"lower({name}) like {literal(found.value.lower(), dialect)}"
            sql = f"select distinct {name} from {quote_short(table.name, dialect)} where {test}"
            stored = [str(row[0]) for row in session.run(guard.admit(sql)).rows]
        else:
            stored = [found.value] if values.exists(table, column, found.value) else []
        if stored:
            existing.append((table, column, [value_literal(value, dialect) for value in stored]))
    return existing


def _holds(values, column, literals):
    """Sample rows don't count, since a cell there can be any column's."""
    if values is None:
        return False
    text = " ".join([*values.matches.get(column, ()), values.notes.get(column, "")])
    return any(each in text for each in literals)


def spider(data, work, embedder, tally):
    questions, catalogs = datasets.spider_questions(data), datasets.spider_catalogs(data)
    for db_id in sorted({question.db_id for question in questions}):
        (folder := work / db_id).mkdir()
        shutil.copyfile(datasets.spider_database(data, db_id), folder / "main.db")
        own = [question for question in questions if question.db_id == db_id]
        measure(sqlite_target(folder), catalogs[db_id], own, folder, embedder, tally)


def defog(data, work, embedder, tally):
    questions = datasets.defog_questions(data)
    with postgres_server() as server, closing(postgres_connection(server)) as admin:
        for db_id, catalog in datasets.defog_catalogs(data).items():
            (folder := work / db_id).mkdir()
            admin.cursor().execute(f"create database {db_id}")
            target = server | {"dbname": db_id}
            script = (data / "defog" / "databases" / f"{db_id}.sql").read_text(encoding="utf-8")
            with closing(postgres_connection(target)) as connection:
                connection.cursor().execute(script)
            own = [question for question in questions if question.db_id == db_id]
            measure(target, catalog, own, folder, embedder, tally)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the values not shown")
    arguments = parser.parse_args()
    print(
        "| Data | Values | Shown | In personal columns | Shown, of the rest"
        " | Of the rest, in withheld columns | Value characters | DDL characters | Warm call, ms |"
    )
    print("|---" * 9 + "|")
    embedder, misses = Embedder(), []
    with tempfile.TemporaryDirectory() as work:
        for name, run in (("Spider", spider), ("defog", defog)):
            run(arguments.data, Path(work), embedder, tally := Tally())
            tally.report(name)
            misses += tally.misses
    if arguments.misses:
        print(*misses, sep="\n")


if __name__ == "__main__":
    main()
