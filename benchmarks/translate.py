"""How many of defog's Postgres queries return the same rows on DuckDB after a port.

    python -m benchmarks.translate DATA_FOLDER [--misses]

Real Postgres and real DuckDB hold the same rows. No language model is used, and the results are
compared here, with none of the product's code.
"""

import argparse
import datetime
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import sqlglot
from msgspec.structs import replace

from benchmarks.datasets import defog_catalogs, defog_questions
from ssev_dbt.core.catalog import Catalog, Column
from ssev_dbt.core.errors import Refused
from ssev_dbt.translate.templates import port_file
from tests.support.engines import postgres_connection, postgres_server

_COLUMNS = """
select attname, format_type(atttypid, atttypmod) from pg_attribute
where attrelid = %s::regclass and attnum > 0 order by attnum"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="Print each query that differs.")
    args = parser.parse_args()
    questions, counts = defog_questions(args.data), Counter()
    with postgres_server() as target:
        for name, documented in defog_catalogs(args.data).items():
            postgres, duck, catalog = _load(target, args.data, name, documented)
            for gold in (question.gold for question in questions if question.db_id == name):
                postgres.execute(gold)
                expected = postgres.fetchall()
                counts["queries"] += 1
                counts["empty"] += not expected
                for label, port in _PORTS.items():
                    verdict, sql, doubted = _verdict(port, gold, catalog, postgres, duck, expected)
                    counts[label, verdict] += 1
                    counts[label, "unnamed"] += verdict == "differs" and not doubted
                    if args.misses and label == "translate" and verdict != "same":
                        print(f"-- {name}: {verdict}\n{gold}\n{sql}\n")
    total = counts["queries"]
    print(f"{total} queries, of which {counts['empty']} return no rows on Postgres\n")
    print(
        "| Port | Same rows | Other pick among ties | Other rows | Of those, no warning | Error |"
    )
    print("|---|---|---|---|---|---|")
    for label in _PORTS:
        same, *rest = (counts[label, v] for v in ("same", "tie", "differs", "unnamed", "fails"))
        print(f"| {label} | {same} ({same / total:.1%}) | {' | '.join(map(str, rest))} |")


def _translated(sql: str, catalog: Catalog | None) -> tuple[str, bool]:
    ported, differences = port_file(sql, "postgres", "duckdb", catalog, is_jinja=False)
    return ported, any(not difference.mended for difference in differences)


_PORTS = {
    "sqlglot.transpile": lambda sql, _: (sqlglot.transpile(sql, "postgres", "duckdb")[0], False),
    "translate, with no catalog": lambda sql, _: _translated(sql, None),
    "translate": _translated,
}


def _verdict(port, gold, catalog, postgres, duck, expected) -> tuple[str, str, bool]:
    sql, doubted = "", False
    try:
        sql, doubted = port(gold, catalog)
        if _bag(_rows(duck, sql)) == _bag(expected):
            return "same", sql, doubted
        # Where LIMIT cuts through equal sort keys, each engine may keep other rows.
        if (whole := re.sub(r"(?i)\blimit \d+\s*;?\s*$", "", gold)) != gold:
            postgres.execute(whole)
            ported = _rows(duck, port(whole, catalog)[0])
            if _bag(postgres.fetchall()) == _bag(ported):
                return "tie", sql, doubted
    except (duckdb.Error, Refused, sqlglot.errors.SqlglotError) as error:
        return "fails", f"{sql}\n{error}", doubted
    return "differs", sql, doubted


def _rows(duck, sql: str) -> list[list]:
    """DuckDB's client widens a 4-byte 4.7 to 4.699999809, where Postgres's gives 4.7."""
    relation = duck.sql(sql)
    narrow = [str(kind) == "FLOAT" for kind in relation.types]
    return [
        [
            float(str(np.float32(v))) if v and is_narrow else v
            for v, is_narrow in zip(row, narrow, strict=True)
        ]
        for row in relation.fetchall()
    ]


def _bag(rows) -> Counter:
    return Counter(tuple(map(_cell, row)) for row in rows)


def _cell(value):
    """Numbers to 9 digits, whatever their type, and a date as its midnight in UTC."""
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return float(f"{float(value):.9g}") if value % 1 else int(value)
    if isinstance(value, datetime.datetime):
        return (
            value.astimezone(datetime.timezone.utc).replace(tzinfo=None) if value.tzinfo else value
        )
    if isinstance(value, datetime.date):
        return datetime.datetime.combine(value, datetime.time())
    return tuple(map(_cell, value)) if isinstance(value, list) else value


def _load(target: dict, data: Path, name: str, documented: Catalog):
    """Load Postgres from the data set's script, and DuckDB from Postgres."""
    postgres_connection(target).cursor().execute(f"create database {name}")
    postgres = postgres_connection(target | {"dbname": name}).cursor()
    postgres.execute("set timezone = 'UTC'")
    postgres.execute((data / "defog" / "databases" / f"{name}.sql").read_text(encoding="utf-8"))
    duck = duckdb.connect(config={"autoinstall_known_extensions": False})
    duck.execute("set timezone = 'UTC'")
    tables = []
    for table in documented.tables:
        postgres.execute(_COLUMNS, [table.relation.sql])
        columns = ", ".join(f'"{column}" {kind}' for column, kind in postgres.fetchall())
        columns = re.sub(r"numeric(?!\()", "decimal(38, 12)", columns)
        duck.execute(f'create table "{table.name}" ({columns})')
        postgres.execute(f"select * from {table.relation.sql}")
        if rows := postgres.fetchall():
            marks = ", ".join("?" * len(rows[0]))
            duck.executemany(f'insert into "{table.name}" values ({marks})', rows)
        live = duck.execute(f'describe "{table.name}"').fetchall()
        tables.append(replace(table, columns=tuple(Column(*column[:2]) for column in live)))
    return postgres, duck, Catalog("duckdb", tuple(tables))


if __name__ == "__main__":
    main()
