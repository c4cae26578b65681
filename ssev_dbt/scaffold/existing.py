"""Whether a model that the project already has gives the answer."""

from collections.abc import Sequence

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.scaffold.conventions import layer_of
from ssev_dbt.scaffold.import_ctes import top_level_columns
from ssev_dbt.scaffold.restyle import same_answer
from ssev_dbt.sql.ctes import only_reads
from ssev_dbt.sql.dialects import quote, quote_short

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
