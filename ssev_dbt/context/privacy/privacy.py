"""Keeps personal values out of whatever travels: prompts, caches, logs and files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ssev_dbt.context.privacy.columns import OTHERS, PersonalColumns
from ssev_dbt.context.privacy.error_mask import MASK, appears, mask_values
from ssev_dbt.context.privacy.shapes import column_looks_personal, has_personal_shape
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.result import Result
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.lineage.sources import output_sources
from ssev_dbt.sql.probing.value_probes import dialect_words
from ssev_dbt.sql.query import Query


class Privacy:
    """Free to make, and needs no warehouse."""

    def __init__(self, catalog: Catalog, settings: Settings, cache: Cache) -> None:
        self._catalog = catalog
        self.shows_values = settings.samples
        self._columns = PersonalColumns(catalog, settings.personal_columns, cache)

    def is_personal(self, table: Table, column_name: str) -> bool:
        return self._columns.holds(table, column_name)

    def screen(self, table: Table, column_name: str, cells: Iterable[object]) -> bool:
        """Whether a column is personal, now that these cells of it are known. A yes lasts."""
        if not self._declared_safe(table, column_name) and column_looks_personal(cells):
            self._columns.note_shape(table, column_name)
        return self.is_personal(table, column_name)

    def found_by_shape(self) -> list[tuple[str, str]]:
        """Each (table id, column) that its values gave away."""
        return self._columns.shaped()

    def personal_outputs(self, query: Query) -> tuple[bool, ...] | None:
        """For each output column, whether personal values can reach it. None if we can't tell."""
        if (outputs := output_sources(query)) is None:
            return None
        by_id = self._catalog.by_id | {table.id: table for table in query.tables}
        return tuple(
            any(self.is_personal(by_id[table_id], name) for table_id, name in output.sources)
            for output in outputs
        )

    def mask_result(self, query: Query, result: Result) -> Result:
        """The result with every cell masked that is, or may be, personal. NULL stays NULL."""
        shaped = self._shaped_outputs(query, result)
        personal, names = self.personal_outputs(query), result.columns
        if personal is None or len(personal) != len(names):
            exposed = any(shaped) or not self.shows_values or self._may_read_personal(query)
            personal = (exposed,) * len(names)
            if exposed:  # a pivot makes names of values
                known = {name.lower() for name in self._names(query)}
                names = tuple(
                    name
                    if name.lower() in known or appears(name.lower(), query.sql.lower())
                    else MASK
                    for name in names
                )
        hidden = [a or b or not self.shows_values for a, b in zip(personal, shaped, strict=True)]
        rows = tuple(
            tuple(
                MASK if hide and cell is not None else cell
                for cell, hide in zip(row, hidden, strict=True)
            )
            for row in result.rows
        )
        return Result(names, rows, result.row_count)

    def mask_error(self, query: Query, message: str) -> str:
        """The warehouse's message, less any value that may be personal."""
        if (
            self.shows_values
            and not self._may_read_personal(query)
            and not has_personal_shape(message)
        ):
            return message
        return mask_values(message, query.sql, [*self._names(query), *dialect_words(query.dialect)])

    def typed_personal(self, question: str) -> bool:
        return has_personal_shape(question)

    def _may_read_personal(self, query: Query) -> bool:
        """Judged by table: an error can echo a whole row, or come from inside a view."""
        for table in query.tables:
            verdicts = self._columns.of(table)
            stored = table.relation and table.materialized in ("table", "incremental", "snapshot")
            if any(personal for name, personal in verdicts.items() if name != OTHERS or not stored):
                return True
        return False

    def _shaped_outputs(self, query: Query, result: Result) -> list[bool]:
        """Which columns of the result look personal. The tables behind them learn from it."""
        shaped = [
            column_looks_personal(row[position] for row in result.rows)
            for position in range(len(result.columns))
        ]
        outputs = (output_sources(query) if any(shaped) else None) or []
        for position, output in enumerate(outputs if len(outputs) == len(shaped) else []):
            if shaped[position] and output.direct and len(output.sources) == 1:
                [(table_id, name)] = output.sources
                with suppress(KeyError):  # a model that is only planned
                    cells = (row[position] for row in result.rows)
                    shaped[position] = self.screen(self._catalog.by_id[table_id], name, cells)
        return shaped

    def _declared_safe(self, table: Table, column_name: str) -> bool:
        column = self._catalog.by_id.get(table.id, table).column(column_name)
        return column is not None and column.personal is False

    def _names(self, query: Query) -> Iterator[str]:
        for table in query.tables:
            yield table.name
            for column in table.columns:
                yield from (column.name, column.type)
