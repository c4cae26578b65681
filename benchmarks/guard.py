"""How often the guard refuses honest SQL. Run: python -m benchmarks.guard DATA_FOLDER

A Spider query is valid if SQLite can plan it on an empty copy of its schema. Every defog query is
taken as valid, though its ports to other dialects were published unchecked.
"""

import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import datasets
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import QueryFailed, Refused
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import validate


def plan(text: str, database: sqlite3.Connection) -> list | None:
    try:
        return [step[:5] for step in database.execute(f"explain {text}")]
    except (sqlite3.Error, sqlite3.Warning):
        return None


def empty_copy(catalog: Catalog) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    for table in catalog.tables:
        columns = ", ".join(f'"{column.name}"' for column in table.columns)
        database.execute(f'create table "{table.name}" ({columns})')
    return database


def sets(data: Path) -> Iterator[tuple[str, dict[str, Catalog], list[tuple[str, str]]]]:
    spider = datasets.spider_catalogs(data)
    dev, train = datasets.spider_questions(data), datasets.spider_questions(data, "train")
    yield "Spider dev, gold", spider, [(q.db_id, q.gold) for q in dev]
    yield "Spider dev, replies", spider, [(q.db_id, r) for q in dev for r in q.replies.values()]
    yield "Spider train, gold", spider, [(q.db_id, q.gold) for q in train]
    for dialect in ("postgres", "snowflake", "bigquery", "mysql"):
        golds = [(q.db_id, g) for q in datasets.defog_questions(data, dialect) for g in q.golds]
        yield f"defog, {dialect}", datasets.defog_catalogs(data, dialect), golds


def measure(catalog: Catalog, texts: list[str], counts: Counter) -> None:
    guard = Guard(catalog)
    on_sqlite = catalog.dialect == "sqlite"
    with closing(empty_copy(catalog)) as database:
        for text in texts:
            expected = plan(text, database) if on_sqlite else []
            if expected is None:
                continue
            counts["valid"] += 1
            started = time.process_time()
            try:
                query = guard.admit(text)
                counts["seconds"] += time.process_time() - started
                if on_sqlite and plan(query.sql, database) != expected:
                    counts["changed"] += 1
                    print(f"changed: {text}", file=sys.stderr)
                validate(query)
            except (Refused, QueryFailed) as error:
                counts["refused" if isinstance(error, Refused) else "failed"] += 1
                print(f"{catalog.dialect}: {error.message} {text[:200]!r}", file=sys.stderr)


def main(data: Path) -> None:
    print("| Set | Distinct valid queries | Refused | Plan changed | Failed offline | ms a query |")
    print("|---|---|---|---|---|---|")
    for name, catalogs, pairs in sets(data):
        counts: Counter = Counter()
        for db_id, catalog in catalogs.items():
            measure(catalog, sorted({text for own, text in pairs if own == db_id}), counts)
        valid, refused = counts["valid"], counts["refused"]
        changed = counts["changed"] if name.startswith("Spider") else "not run"
        print(
            f"| {name} | {valid} | {refused} ({refused / valid:.2%}) | {changed} "
            f"| {counts['failed']} | {1000 * counts['seconds'] / valid:.1f} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
