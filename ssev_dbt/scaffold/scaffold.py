"""What `scaffold` comes to, as plain data. `--json` prints these fields."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from ssev_dbt.core.answer import Answer, Confidence, Status, Usage
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.scaffold.conventions import layer_of
from ssev_dbt.scaffold.restyle import same_answer, top_level_columns
from ssev_dbt.sql.ctes import only_reads
from ssev_dbt.sql.dialects import quote, quote_short


class PlannedModel(Struct, frozen=True):
    name: str
    layer: str  # staging, intermediate or mart
    action: Literal["create", "replace", "reuse"]
    path: str
    reads: tuple[str, ...] = ()
    dbt_sql: str = ""  # this and the rest are not given for a model that is reused
    columns: tuple[str, ...] = ()
    grain: tuple[str, ...] = ()
    row_count: int | None = None  # None where it was not run
    tests: int = 0


class Scaffold(Struct, frozen=True):
    description: str
    status: Status | Literal["exists"]
    confidence: Confidence | None = None  # of the vote on the mart's query
    reason: str = ""  # why nothing is written
    models: tuple[PlannedModel, ...] = ()  # parents first
    answer: Answer | None = None  # the vote; None where no language model was needed
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)

    @property
    def exit_code(self) -> int:
        return self.answer.exit_code if self.answer else 0


MAX_COMPARED = 5


def existing_answer(
    executor: Executor, winner: Candidate, shown: Sequence[Table], marts_only: bool
) -> tuple[Table, str] | None:
    """The model, and how we know. `shown` are the tables that seemed to bear on the request."""
    query, dialect = winner.query, executor.catalog.dialect
    assert query

    def counts(table: Table) -> bool:
        return table.kind == "model" and (not marts_only or layer_of(table) == "mart")

    if only_reads(query) and counts(query.tables[0]):
        return query.tables[0], "the query that won only reads its columns"
    if not (winner.result and winner.result.row_count):
        return None

    # A table that the query filters or joins may equal the result today, and not tomorrow.
    read = {table.id for table in query.tables}
    for table_id in (ids := list(read)):
        parents = (
            executor.catalog.by_id[table_id].parents if table_id in executor.catalog.by_id else ()
        )
        ids += [parent for parent in parents if parent not in read]
        read.update(parents)
    near = {table.id for table in shown}
    rivals: list[tuple[Table, list[Column]]] = []
    for table in executor.catalog.tables:
        related = table.id in near or not read.isdisjoint(table.parents)
        if counts(table) and table.id not in read and related:
            named = [column for name in winner.columns if (column := table.column(name))]
            if len(named) == len(winner.columns):
                rivals.insert(0, (table, named))
            elif len(table.columns) == len(winner.columns) and winner.result.row_count > 1:
                rivals.append((table, top_level_columns(table)))
    for table, columns in rivals[:MAX_COMPARED]:
        listed = ", ".join(quote(column.name, dialect) for column in columns)
        theirs = executor.run(f"select {listed} from {quote_short(table.name, dialect)}")
        if same_answer(executor, winner, theirs):
            return table, "it holds the same rows as the query that won"
    return None
