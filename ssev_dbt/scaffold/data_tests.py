"""Infers dbt tests from a query's logic, and tries them on the data before they are written."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.result import Row
from ssev_dbt.generate.executor import Executor
from ssev_dbt.sql.blocks import Block, blocks_of, grain_positions, outermost
from ssev_dbt.sql.dialects import literal, quote, quote_short
from ssev_dbt.sql.query import Query

MAX_ACCEPTED_VALUES = 10
ROWS_PER_VALUE = 10  # fewer, and the next row may well bring a new value
_NULL_ONLY_FOR_NULL = (exp.Round, exp.Abs, exp.Lower, exp.Upper, exp.DateTrunc, exp.TimestampTrunc)
_CLOCKS = (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentDatetime, exp.Localtimestamp)
_DROPS_ROWS = ("having", "qualify", "limit", "distinct")


@dataclass(frozen=True)
class Total:
    """A column whose sum should be that of `expression` over a table's rows."""

    parent: Table
    expression: str
    filter: str


@dataclass(frozen=True)
class InferredTests:
    """What the query's logic and its tables' tests guarantee of one column, whatever the data."""

    not_null: bool = False
    case_values: tuple[str, ...] = ()  # every string that its CASE can return
    total: Total | None = None


def infer_tests(query: Query) -> list[InferredTests]:
    """One for each output column, or none where the query can't be followed."""
    blocks = blocks_of(query)
    if not (block := outermost(blocks)):
        return []
    values = (item.unalias() for item in block.select.selects)
    return [
        InferredTests(_not_null(block, v), _case_values(block, v), _total(blocks, v))
        for v in values
    ]


def likely_grain(query: Query, key_of: Callable[[Table], str | None]) -> tuple[int, ...]:
    """The grain, if each table with no tested key were unique on the column that `key_of` gives."""
    tables = tuple(
        replace(table, unique_keys=((key,),)) if not table.unique_keys and key else table
        for table in query.tables
        for key in [key_of(table)]
    )
    return grain_positions(dataclasses.replace(query, tables=tables))


def reads_clock(query: Query) -> bool:
    calls = (call.name.lower() for call in query.tree.find_all(exp.Anonymous))
    return bool(query.tree.find(*_CLOCKS)) or any(name in ("now", "today") for name in calls)


def is_repeatable(query: Query) -> bool:
    """Whether the same rows always give the same result."""
    return not (reads_clock(query) or query.tree.find(exp.Rand, exp.Uuid, exp.TableSample))


def aggregates(query: Query) -> bool:
    return bool(query.tree.find(exp.AggFunc, exp.Group))


def joined_key(columns: list[str], dialect: str) -> str:
    """One expression that concatenates the columns, for dbt's built-in `unique` test."""
    texts = (f"coalesce(cast({exp.column(name, quoted=True)} as text), '')" for name in columns)
    tree = exp.maybe_parse(" || '|' || ".join(texts), into=exp.Condition)
    for column in list(tree.find_all(exp.Column)):
        column.replace(exp.var(quote(column.name, dialect)))
    return str(tree.sql(dialect, normalize_functions="lower"))


def _not_null(block: Block, value: exp.Expr) -> bool:
    value = value.unnest()
    if isinstance(value, exp.Window):
        return isinstance(value.this, exp.RowNumber | exp.Rank | exp.DenseRank | exp.Count)
    if isinstance(value, exp.Count | exp.Literal | exp.Boolean):
        return True
    if isinstance(value, exp.Coalesce):
        return any(_not_null(block, part) for part in value.iter_expressions())
    if isinstance(value, exp.Case):
        return all(branch and _not_null(block, branch) for branch in _branches(value))
    if isinstance(value, exp.Sum | exp.Min | exp.Max | exp.Avg):
        return bool(block.groups) and _not_null(block, value.this)
    if isinstance(value, exp.Add | exp.Sub | exp.Mul):
        return _not_null(block, value.left) and _not_null(block, value.right)
    if isinstance(value, _NULL_ONLY_FOR_NULL) or type(value) is exp.Cast:
        return _not_null(block, value.this)
    if not isinstance(value, exp.Column) or block.has_subtotals:
        return False
    if any(_requires_not_null(condition, value) for condition in block.filters):
        return True
    for join in block.joins:
        if join.side and (join.side != "LEFT" or join.alias_or_name == value.table):
            return False
    source = block.sources.get(value.table)
    if isinstance(source, Block) and value.name in source.outputs:
        return _not_null(source, source.outputs[value.name])
    stored = source.column(value.name) if isinstance(source, Table) else None
    return bool(stored and stored.not_null)


def _requires_not_null(condition: exp.Expr, column: exp.Column) -> bool:
    negated = isinstance(condition, exp.Not)
    test = condition.this.unnest() if negated else condition
    is_null = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)
    return is_null and negated != bool(test.args.get("negate")) and test.this == column


def _branches(case: exp.Case) -> list[exp.Expr | None]:
    return [*(branch.args["true"] for branch in case.args["ifs"]), case.args.get("default")]


def _case_values(block: Block, value: exp.Expr) -> tuple[str, ...]:
    value = value.unnest()
    source = block.sources.get(value.table) if isinstance(value, exp.Column) else None
    if isinstance(source, Block) and value.name in source.outputs:
        return _case_values(source, source.outputs[value.name])
    branches = _branches(value) if isinstance(value, exp.Case) else []
    results = [branch for branch in branches if branch and not isinstance(branch, exp.Null)]
    return (
        tuple(dict.fromkeys(b.name for b in results)) if all(b.is_string for b in results) else ()
    )


def _total(blocks: list[Block], value: exp.Expr) -> Total | None:
    """Follow a sum down to a stored column. Only the WHERE of the summing block may drop rows."""
    block, summing = outermost(blocks), None
    while block:
        value = value.unnest()
        source = block.sources.get(value.table) if isinstance(value, exp.Column) else None
        if isinstance(value, exp.Coalesce) and [e.name for e in value.expressions] == ["0"]:
            value = value.this
        elif isinstance(value, exp.Sum) and not block.has_subtotals:
            value, summing = value.this, block
        elif isinstance(source, Block) and value.name in source.outputs:
            block, value = source, source.outputs[value.name]
        else:
            break
    origin = block.origin(value) if block and summing else None
    if not (origin and summing) or reads_clock(summing.query):
        return None
    for other in blocks:
        clauses = _DROPS_ROWS if other is summing else ("where", *_DROPS_ROWS)
        if any(map(other.select.args.get, clauses)):
            return None
    table, column = origin
    where = _filter_on(table, summing)
    return None if where is None else Total(table, quote(column.name, summing.query.dialect), where)


def _filter_on(table: Table, block: Block) -> str | None:
    """The block's WHERE, in the table's own column names. None if it reads anything else."""
    dialect, conditions = block.query.dialect, []
    for condition in block.filters:
        origins = {column: block.origin(column) for column in condition.find_all(exp.Column)}
        names = {c: quote(o[1].name, dialect) for c, o in origins.items() if o and o[0] is table}
        if len(names) < len(origins) or condition.find(exp.Query):
            return None
        rewritten = condition.copy()
        for column in list(rewritten.find_all(exp.Column)):
            stored_column = exp.var(names[column])
            rewritten = stored_column if column is rewritten else rewritten
            column.replace(stored_column)
        conditions.append(rewritten)
    return exp.and_(*conditions).sql(dialect) if conditions else ""


class TestVerifier:
    """Runs tests on a model's query. A test that can't be run counts as failed."""

    def __init__(self, executor: Executor, query: Query) -> None:
        self._executor = executor
        self._dialect = query.dialect
        self._model = f"(\n{query.short_sql}\n) as tested"

    def conditions_never_met(self, conditions: Sequence[str]) -> set[str]:
        counts = ", ".join(f"count(case when {condition} then 1 end)" for condition in conditions)
        rows = self._rows(f"select {counts} from {self._model}") if conditions else None
        return {c for c, n in zip(conditions, rows[0], strict=True) if not n} if rows else set()

    def is_null(self, column: str) -> str:
        return f"{self._name(column)} is null"

    def is_not_in(self, column: str, values: Sequence[str]) -> str:
        return (
            f"{self._name(column)} not in ({', '.join(literal(v, self._dialect) for v in values)})"
        )

    def unique_on(self, expression: str) -> bool:
        keys = f"select {expression} as joined from {self._model}"
        return self._is_empty(f"({keys}) as keyed group by joined having count(*) > 1")

    def refers_to(self, column: str, parent: Table, key: Column) -> bool:
        ours, theirs = f"tested.{self._name(column)}", f"parents.{self._name(key.name)}"
        return self._is_empty(
            f"{self._model} left join {self._table(parent)} as parents on {ours} = {theirs} "
            f"where {ours} is not null and {theirs} is null"
        )

    def reconciles(self, column: str, total: Total) -> bool:
        """Uses a tenth of the dbt test's tolerance, so that float noise won't fail it later."""
        where = f" where {total.filter}" if total.filter else ""
        ours = f"select coalesce(sum({self._name(column)}), 0) as total from {self._model}"
        theirs = f"select coalesce(sum({total.expression}), 0) as total from "
        return self._is_empty(
            f"({ours}) as ours cross join ({theirs}{self._table(total.parent)}{where}) as theirs "
            "where not (abs(ours.total - theirs.total) <= 0.0001)"
        )

    def accepted_values(self, table: Table, column: Column) -> tuple[str, ...]:
        """Every value of a stored column, if they are few and each is common."""
        name = self._name(column.name)
        rows = self._rows(
            f"select {name}, count(*) from {self._table(table)} "
            f"where {name} is not null group by {name} limit {MAX_ACCEPTED_VALUES + 1}"
        )
        values = [row[0] for row in rows or ()]
        privacy = self._executor.privacy
        if not rows or privacy.screen(table, column.name, values):
            return ()
        if not privacy.judge(table, column.name, values, shared=True):
            return ()
        common = sum(row[1] for row in rows) >= ROWS_PER_VALUE * len(rows)
        fits = (
            common
            and 1 < len(rows) <= MAX_ACCEPTED_VALUES
            and all(isinstance(v, str) for v in values)
        )
        return tuple(sorted(values)) if fits else ()

    def _is_empty(self, rows: str) -> bool:
        return self._rows(f"select 1 as found from {rows} limit 1") == ()

    def _rows(self, text: str) -> tuple[Row, ...] | None:
        try:
            session = self._executor.session
            return session.run(self._executor.guard.admit(text)).rows if session else None
        except QueryError:
            return None

    def _name(self, column: str) -> str:
        return quote(column, self._dialect)

    def _table(self, table: Table) -> str:
        return quote_short(table.name, self._dialect)
