"""The columns of a view, or of a table made from a query."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sqlglot import exp

from ssev_dbt.core.catalog import Column
from ssev_dbt.core.errors import Refused
from ssev_dbt.project.schema_files.builder import DraftTable, SchemaBuilder, quoted
from ssev_dbt.sql.lineage.flow import ColumnTracer
from ssev_dbt.sql.lineage.rows import OTHERS, OutputColumn, Row
from ssev_dbt.sql.names import visible_cte
from ssev_dbt.sql.parsing import MAX_LENGTH, parse_leniently, readable

_OPTIONS = re.compile(
    r"\bwith\s+(?:(?:no\s+)?data|(?:\w+\s+)?check\s+option|no\s+schema\s+binding|read\s+only)\b.*",
    re.IGNORECASE | re.DOTALL,
)


def add_query_columns(
    view: DraftTable, query: str, draft: SchemaBuilder, dialects: Sequence[str]
) -> None:
    """Where the query doesn't name them all, the view is left open to any name."""
    stored: dict[tuple[str, str], Column] = {}

    def row_of(node: exp.Table, dialect: str) -> Row | None:
        if not node.name or (not node.db and visible_cte(node.this, node, dialect)):
            return None
        table = draft.find(".".join(quoted(part.name) for part in node.parts), near=view)
        if table is None:
            return [OutputColumn(OTHERS, frozenset())]
        own = {(".".join(table.path), column.name): column for column in table.columns.values()}
        stored.update(own)
        row = [OutputColumn(source[1], frozenset({source}), True) for source in own]
        return row + [OutputColumn(OTHERS, frozenset())] * (table.partial or not row)

    row: Row = []
    for dialect in dialects if len(query) <= MAX_LENGTH else ():
        with suppress(Refused), readable(dialect):
            tree = parse_leniently(_OPTIONS.sub("", query), dialect)
            if isinstance(tree, exp.Query):
                row = ColumnTracer(dialect, partial(row_of, dialect=dialect)).query(tree)
                break
    if not row:
        return  # mysqldump and pg_dump may have named its columns in a stand-in
    named = [column for column in row if column.name not in ("", OTHERS)]
    view.columns, view.partial = {}, len(named) < len(row)
    for column in named:
        origins = [stored[source] for source in column.sources if source in stored]
        origin = origins[0] if column.direct and len(origins) == 1 else Column("")
        is_quoted = quoted(column.name) in query or f"`{column.name}`" in query
        exact = is_quoted or origin.name == column.name or not column.name.isidentifier()
        written = quoted(column.name) if exact else column.name
        view.column(written, type=origin.type, description=origin.description)
