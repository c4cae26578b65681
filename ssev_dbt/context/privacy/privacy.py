"""Keeps personal values out of prompts, caches, logs and files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from ssev_dbt.context.privacy.columns import UNKNOWN_COLUMNS, PersonalColumns
from ssev_dbt.context.privacy.error_mask import MASK, appears, is_about_names, mask_values
from ssev_dbt.context.privacy.safe_values import are_safe
from ssev_dbt.context.privacy.shapes import column_looks_personal, has_personal_shape
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.result import Result
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.sql.query import Query

_TOTALS = re.compile(r"\b(?:sum|count|avg|median|stddev\w*|var\w*|corr)\s*\(", re.IGNORECASE)
_JUDGED_ROWS = 250


class Privacy:
    """Decides which values may be shown. It is cheap to create, and runs no query.

    A personal column is never read. Any other is withheld unless its values are judged safe.
    """

    def __init__(self, catalog: Catalog, settings: Settings, cache: Cache) -> None:
        self._catalog = catalog
        self.shows_values = settings.samples
        self._columns = PersonalColumns(catalog, settings, cache)
        self._judged: dict[tuple[str, str], bool] = {}

    def is_personal(self, table: Table, column_name: str) -> bool:
        return self._columns.is_personal(table, column_name)

    def screen(self, table: Table, column_name: str, cells: Iterable[object]) -> bool:
        """Whether a column is personal, given these cells of it. A yes is cached."""
        if not self.declared_safe(table, column_name) and column_looks_personal(cells):
            self._columns.note_shape(table, column_name)
        return self.is_personal(table, column_name)

    def declared_safe(self, table: Table, column_name: str) -> bool:
        return self._columns.declared_safe(table, column_name)

    def judge(self, table: Table, column_name: str, cells: Sequence[object], shared: bool) -> bool:
        """Whether these cells are safe. `shared` says that most rows share their value."""
        if self.is_personal(table, column_name):
            return False
        if self.declared_safe(table, column_name):
            return True
        table = self._catalog.by_id.get(table.id, table)
        column = table.column(column_name)
        listed = {*column.accepted_values, None} if column and column.accepted_values else set()
        if listed and all(isinstance(cell, str | None) and cell in listed for cell in cells):
            return True  # the project's own list, which the schema shows anyway
        return are_safe(table.name, column_name, cells, shared)

    def note_judged(self, table: Table, column_name: str, safe: bool) -> None:
        """Remember how the column as a whole was judged, which a few cells can't tell."""
        self._judged[table.id, column_name.lower()] = safe

    def may_show(self, table: Table, column_name: str, cells: Sequence[object]) -> bool:
        """Whether these cells of a column may go into a prompt or a file."""
        known = self._judged.get((table.id, column_name.lower()))
        if known is None:
            return self.judge(table, column_name, cells, shared=True)
        return known and not self.is_personal(table, column_name)

    def found_by_shape(self) -> list[tuple[str, str]]:
        """Each (table id, column) whose values looked personal."""
        return self._columns.found_by_shape()

    def personal_outputs(self, query: Query) -> tuple[bool, ...] | None:
        """For each output column, whether personal values can reach it. None if we can't tell."""
        if (outputs := output_sources(query)) is None:
            return None
        by_id = self._catalog.by_id | {table.id: table for table in query.tables}
        return tuple(
            any(self.is_personal(by_id[table_id], name) for table_id, name in output.sources)
            for output in outputs
        )

    def mask_result(self, query: Query, result: Result, judge_all: bool = False) -> Result:
        """The result with every cell masked that is not known to be safe. NULL stays NULL.

        Only the first rows are judged word by word, unless all are to be shown: `judge_all`.
        """
        looks_personal = self._shaped_outputs(query, result)
        outputs, names = output_sources(query), result.columns
        judged = result.rows if judge_all else result.rows[:_JUDGED_ROWS]
        cells = [[row[n] for row in judged] for n in range(len(names))]
        if outputs is not None and len(outputs) == len(names):
            withheld = [
                not self._may_show_output(query, out, values)
                for out, values in zip(outputs, cells, strict=True)
            ]
        else:
            exposed = any(looks_personal) or not self.shows_values or self._may_read_personal(query)
            withheld = [
                exposed
                or not (_are_totals(query, values) or are_safe("", name, values, shared=True))
                for name, values in zip(names, cells, strict=True)
            ]
            names = self._masked_names(query, names, exposed)
        hidden = [
            a or b or not self.shows_values for a, b in zip(withheld, looks_personal, strict=True)
        ]
        rows = tuple(
            tuple(
                MASK if hide and cell is not None else cell
                for cell, hide in zip(row, hidden, strict=True)
            )
            for row in result.rows
        )
        return Result(names, rows, result.row_count)

    def mask_error(self, query: Query, message: str) -> str:
        """The warehouse's message, without any value that may be personal."""
        if (
            self.shows_values
            and not self._may_read_personal(query)
            and not has_personal_shape(message)
            and (is_about_names(message) or self._quotes_only_safe_values(query))
        ):
            return message
        return mask_values(
            message, query.sql, [*self._names(query), *_dialect_words(query.dialect)]
        )

    def typed_personal(self, question: str) -> bool:
        """Whether the user typed personal data, such as an e-mail address, in the question."""
        return has_personal_shape(question)

    def _may_show_output(self, query: Query, output: OutputColumn, cells: list[object]) -> bool:
        by_id = self._catalog.by_id | {table.id: table for table in query.tables}
        sources = [(by_id[table_id], name) for table_id, name in output.sources]
        if any(self.is_personal(*source) for source in sources):
            return False
        if not output.direct and _are_totals(query, cells):
            return True
        return all(self.may_show(table, name, cells) for table, name in sources)

    def _masked_names(self, query: Query, names: Sequence[str], exposed: bool) -> tuple[str, ...]:
        """Masks column names that may be values, as those made by a PIVOT are."""
        known = {name.lower() for name in self._names(query)}
        generated = [
            name
            for name in names
            if name.lower() not in known and not appears(name.lower(), query.sql.lower())
        ]
        # An engine names an unnamed column by its expression.
        values = [name for name in generated if "(" not in name and name != "?column?"]
        read = [
            (table, column.name)
            for table in query.tables
            for column in table.columns
            if kind_of(column.type) != "number" and appears(column.name.lower(), query.sql.lower())
        ]
        safe = not exposed and (
            are_safe("", "", values, shared=True)
            or (read and all(self.judge(*column, values, shared=True) for column in read))
        )
        return tuple(MASK if name in generated and not safe else name for name in names)

    def _quotes_only_safe_values(self, query: Query) -> bool:
        """An error can echo any cell of a row, or one from inside a view."""
        return all(
            (_is_stored(table) or not table.parents)
            and all(self._judged.get((table.id, c.name.lower())) for c in table.columns)
            for table in query.tables
        )

    def _may_read_personal(self, query: Query) -> bool:
        """Judged by table: an error can echo a whole row, or come from inside a view."""
        for table in query.tables:
            verdicts = self._columns.verdicts(table)
            stored = _is_stored(table)
            if any(
                personal
                for name, personal in verdicts.items()
                if name != UNKNOWN_COLUMNS or not stored
            ):
                return True
        return False

    def _shaped_outputs(self, query: Query, result: Result) -> list[bool]:
        """Which columns of the result look personal. Their source columns are marked too."""
        looks_personal = [
            column_looks_personal(row[position] for row in result.rows)
            for position in range(len(result.columns))
        ]
        outputs = (output_sources(query) if any(looks_personal) else None) or []
        for position, output in enumerate(outputs if len(outputs) == len(looks_personal) else []):
            if looks_personal[position] and output.direct and len(output.sources) == 1:
                [(table_id, name)] = output.sources
                with suppress(KeyError):  # a model that is only planned
                    cells = (row[position] for row in result.rows)
                    looks_personal[position] = self.screen(
                        self._catalog.by_id[table_id], name, cells
                    )
        return looks_personal

    def _names(self, query: Query) -> Iterator[str]:
        for table in query.tables:
            yield table.name
            for column in table.columns:
                yield from (column.name, column.type)


def _is_stored(table: Table) -> bool:
    return bool(table.relation) and table.materialized in ("table", "incremental", "snapshot")


def _are_totals(query: Query, cells: Sequence[object]) -> bool:
    numbers = all(isinstance(cell, int | float | Decimal | None) for cell in cells)
    return numbers and _has_totals(query.sql)


@lru_cache(maxsize=4)  # asked once for each column
def _has_totals(sql: str) -> bool:
    return bool(_TOTALS.search(sql))


def _dialect_words(dialect: str) -> list[str]:
    """Its keywords and function names."""
    rules = engine(dialect)
    return [*rules.tokenizer_class.KEYWORDS, *rules.parser_class.FUNCTIONS]
