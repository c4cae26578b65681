"""Which stored columns' values can reach each column of a query."""

from collections.abc import Callable

from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.lineage.flow import Flow
from ssev_dbt.sql.lineage.rows import (
    OTHERS,
    OutputColumn,
    Row,
    all_sources,
    is_open,
    stored_row,
)
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.text.parsing import readable


def trace(query: Query, row_of: Callable[[Table], Row] = stored_row) -> tuple[Row, Flow] | None:
    """The query's output, and what was met on the way to it."""

    def stored(node: exp.Table) -> Row | None:
        table = query.table_of(node)
        return row_of(table) if table else None

    flow = Flow(query.dialect, stored)
    try:
        with readable(query.dialect):
            return flow.query(query.tree), flow
    except Refused:
        return None


def output_sources(query: Query) -> list[OutputColumn] | None:
    """None where we can't tell."""
    traced = trace(query)
    if traced is None or is_open(traced[0]):
        return None
    unnamed = any(column == OTHERS for _, column in all_sources(traced[0]))
    return None if unnamed else traced[0]
