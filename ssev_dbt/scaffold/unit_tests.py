"""Writes a dbt unit test: invented rows go in, and what the model makes of them is expected."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from msgspec import Struct
from sqlglot import exp

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.result import Result
from ssev_dbt.generate.executor import Executor
from ssev_dbt.project.evidence import dump_yaml
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.data_tests import is_repeatable
from ssev_dbt.scaffold.restyle import top_level_columns
from ssev_dbt.scaffold.upstream import is_id, own_key
from ssev_dbt.sql.blocks import blocks_of
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.ctes import reread
from ssev_dbt.sql.dialects import literal, quote, quote_short
from ssev_dbt.sql.edits import splice
from ssev_dbt.sql.jinja import OPENER, write_call
from ssev_dbt.sql.lineage import columns_read
from ssev_dbt.sql.query import Query

ROWS = 4
DRAWS = 12  # sets of invented rows to choose from
_FIRST_DAY = date(2024, 1, 15)

_Rows = dict[str, list[dict[str, Any]]]  # by table id


class UnitTest(Struct, frozen=True):
    """The result of `unit-test`. `--json` prints these fields."""

    name: str
    model: str
    path: str
    yaml: str
    files: tuple[str, ...] = ()


class NoUnitTest(UsageError):
    def __init__(self, model: str, reason: str) -> None:
        super().__init__(f"No unit test was written for {model}: {reason}.", "Write one by hand.")


def unit_test_for(
    project: Project,
    executor: Executor,
    sql_path: Path,
    query: Query,
    parents: Iterable[Table],
    is_incremental: bool,
) -> UnitTest:
    """dbt wants an input for each of `parents`, also for one that the query doesn't read."""
    model = sql_path.stem
    if project.dbt_version < (1, 8):
        raise NoUnitTest(model, "unit tests need dbt 1.8")
    if executor.session is None:
        raise NoUnitTest(model, "only the warehouse can compute the rows to expect")
    if not is_repeatable(query):
        raise NoUnitTest(model, "its result depends on the clock or on chance")
    rows, result = _best_rows(executor, query, model)
    inputs = {table.id: table for table in (*query.tables, *parents)}
    test: dict[str, Any] = {
        "name": f"test_{model}",
        "description": "Invented rows, and what the model made of them when this was written.",
        "model": model,
    }
    if is_incremental:
        test["overrides"] = {"macros": {"is_incremental": False}}
    test["given"] = [_given(t, rows.get(t.id, []), query.dialect) for t in inputs.values()]
    test["expect"] = {"rows": list(_expected(result))}
    path = project.layout.relative(sql_path.with_name(f"{model}_unit_test.yml"))
    return UnitTest(test["name"], model, path, dump_yaml({"version": 2, "unit_tests": [test]}))


def _best_rows(executor: Executor, query: Query, model: str) -> tuple[_Rows, Result]:
    """The draw that shows most of the logic, among those whose result no row order can change."""
    read, constants = columns_read(query), _constants(query)
    columns = {
        table.id: [c for c in top_level_columns(table) if (table.id, c.name) in read]
        or top_level_columns(table)[:1]
        for table in query.tables
    }
    draws, error = [], "none of the invented rows gave a steady result with rows"
    for seed in range(DRAWS):
        chance = random.Random(seed)
        rows = {t.id: _invent(t, columns[t.id], constants, chance) for t in query.tables}
        ran = executor.run(_on_rows(query, rows))
        if ran.result is None:
            error = f"it does not run on invented rows ({ran.error})"
        elif ran.result.rows and ran.result.complete:
            draws.append((rows, ran.result))
    for rows, result in sorted(draws, key=lambda draw: _merit(query, draw[1]), reverse=True):
        again = executor.run(_on_rows(query, {key: its[::-1] for key, its in rows.items()})).result
        if again and sorted(map(repr, again.rows)) == sorted(map(repr, result.rows)):
            return rows, result
    raise NoUnitTest(model, error)


def _merit(query: Query, result: Result) -> tuple[bool, bool, int]:
    """Several rows, fewer than went in if it filters or groups, and many different values."""
    drops = query.tree.find(exp.Where, exp.Group, exp.Qualify, exp.Distinct)
    values = {(at, repr(v)) for row in result.rows for at, v in enumerate(row) if v is not None}
    return 1 < len(result.rows) <= 2 * ROWS, not drops or len(result.rows) < ROWS, len(values)


def _constants(query: Query) -> dict[Column, list[str | None]]:
    """The values that the SQL itself compares each column with."""
    found: dict[Column, list[str | None]] = defaultdict(list)
    for block in blocks_of(query):
        for node in block.select.find_all(exp.Predicate, exp.Coalesce, exp.If):
            parent = node.parent if isinstance(node, exp.If) else None
            if parent and not (isinstance(parent, exp.Case) and parent.this):
                continue
            subject = parent.this if parent else node
            compared = node.this if parent else node
            origins = (block.origin(column) for column in subject.find_all(exp.Column))
            for _, column in filter(None, origins):
                if isinstance(node, exp.Is | exp.Coalesce):
                    found[column].append(None)
                else:
                    texts = (value.name for value in compared.find_all(exp.Literal))
                    is_like = isinstance(node, exp.Like | exp.ILike)
                    found[column] += [text.replace("%", "") if is_like else text for text in texts]
    return found


def _invent(
    table: Table,
    columns: Sequence[Column],
    constants: dict[Column, list[str | None]],
    chance: random.Random,
) -> list[dict[str, Any]]:
    keys = {key[-1] for key in table.unique_keys} | {own_key(table)}
    rows: list[dict[str, Any]] = [{} for _ in range(ROWS)]
    for column in columns:
        if not (usual := _usual_values(column)):
            continue
        own = list(_near_constants(column, constants.get(column, ())))
        if column.name in keys:
            values = [*dict.fromkeys(v for v in (*own, *usual) if v is not None)][:ROWS]
        else:  # few values, so that rows share groups and keys
            is_amount = kind_of(column.type) == "number" and not is_id(column.name)
            values = chance.choices([*own, *own, *usual[: ROWS if is_amount else 2]], k=ROWS)
        for row, value in zip(rows, values, strict=False):
            row[column.name] = value
    return [row for row in rows if len(row) == len(rows[0])]


def _usual_values(column: Column) -> list[Any]:
    kind, numbers = kind_of(column.type), range(1, ROWS + 1)
    if kind == "number":
        is_small = is_id(column.name) or "tiny" in column.type.lower()
        return list(numbers) if is_small else [2, 5, 30, 75]
    if kind == "time":
        return [_moment(column, _FIRST_DAY + timedelta(20 * (n - 1))) for n in numbers]
    if kind == "boolean":
        return [True, False]
    if column.type.lower() == "uuid":
        return [f"00000000-0000-0000-0000-00000000000{n}" for n in numbers]
    # The same in every table, so that joins match.
    if kind == "text":
        return [str(n) if is_id(column.name) else "abcdefgh"[n - 1] for n in numbers]
    return []


def _near_constants(column: Column, constants: Iterable[str | None]) -> Iterator[Any]:
    """Each constant, and for numbers and times a value on either side of it."""
    kind = kind_of(column.type)
    for text in dict.fromkeys(constants):
        if text is None:
            yield from () if column.not_null else (None,)
        elif kind == "text" and not (OPENER.search(text) or "\\" in text):
            yield text
        elif kind == "number" and exp.Literal.number(text).is_number and text[:1].isdigit():
            yield from (int(float(text)) + step for step in (-1, 0, 1))
        elif kind == "time" and (day := _as_date(text)):
            yield from (_moment(column, day + timedelta(step)) for step in (-1, 0, 1))


def _as_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        return None


def _moment(column: Column, day: date) -> str:
    return str(day) if column.type.lower() == "date" else f"{day} 12:00:00"


def _on_rows(query: Query, rows: _Rows) -> str:
    """The query with each table replaced by its invented rows, so that it reads no data."""
    parsed, mentions = reread(query.short_sql, query)
    edits = {}
    for mention in mentions:
        name = mention.known_as or quote_short(mention.table.name, query.dialect)
        selects = _as_sql(mention.table, rows[mention.table.id], query.dialect)
        edits[mention.span] = f"({selects})" + ("" if mention.node.alias else f" as {name}")
    return splice(parsed.text, edits)


def _as_sql(table: Table, rows: list[dict[str, Any]], dialect: str) -> str:
    """As in dbt, a column that a row leaves out is NULL."""

    def item(column: Column, value: Any) -> str:
        sql = (
            "null"
            if value is None
            else literal(value, dialect)
            if isinstance(value, str)
            else value
        )
        typed = f"cast({sql} as {column.type})" if kind_of(column.type) != "unknown" else sql
        return f"{typed} as {quote(column.name, dialect)}"

    columns = top_level_columns(table)
    return "\nunion all\n".join(
        "select " + ", ".join(item(column, row.get(column.name)) for column in columns)
        for row in rows or [{}]
    )


def _given(table: Table, rows: list[dict[str, Any]], dialect: str) -> dict[str, Any]:
    given = {"input": write_call(table.refs[0]).strip("{} ")}
    if table.materialized == "ephemeral":  # dbt can't look up its columns
        return given | {"format": "sql", "rows": _as_sql(table, rows, dialect)}
    return {**given, "rows": rows}


def _expected(result: Result) -> Iterator[dict[str, Any]]:
    """Without the columns that a fixture can't hold, such as arrays. dbt then ignores those."""
    simple = str | int | float | Decimal | date | None
    places = [
        place
        for place in range(len(result.columns))
        if all(isinstance(row[place], simple) for row in result.rows)
        and not any(OPENER.search(str(row[place])) for row in result.rows)
    ]
    for row in sorted(result.rows, key=repr):
        yield {result.columns[place]: _yaml_value(row[place]) for place in places}


def _yaml_value(value: Any) -> Any:
    if isinstance(value, Decimal):
        if value == int(value):
            return int(value)
        return float(value) if Decimal(str(float(value))) == value else str(value)
    return str(value) if isinstance(value, date | datetime) else value
