"""The columns that a change takes from a semantic model. dbt builds on, and queries then fail."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import QueryError
from ssev_dbt.project.metrics import semantic_fields
from ssev_dbt.review.report import DataDiff, ModelFinding
from ssev_dbt.sql.parsing import parse_leniently


def lost_semantic_columns(catalog: Catalog, node_id: str, diff: DataDiff) -> Iterator[ModelFinding]:
    if not diff.columns_removed:
        return
    fields = [
        (name, _columns_in(sql, catalog.dialect)) for name, sql in semantic_fields(catalog, node_id)
    ]
    for column in diff.columns_removed:
        if readers := [name for name, columns in fields if column.lower() in columns]:
            yield ModelFinding(
                "semantic_model",
                "error",
                f"The column {column} is gone, but is read by the {' and the '.join(readers)}.",
                subject=column,
                hint="Restore it, or change the semantic model.",
            )


def _columns_in(sql: str, dialect: str) -> set[str]:
    with suppress(QueryError):
        return {it.name.lower() for it in parse_leniently(sql, dialect).find_all(exp.Column)}
    return set()
