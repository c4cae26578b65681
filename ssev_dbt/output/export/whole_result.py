"""All the rows of an answer: those that are held, or else a new read from the warehouse."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from ssev_dbt.context.privacy.error_mask import MASK
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import QueryFailed, SetupError
from ssev_dbt.core.result import Result
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.batches import Batch, BatchColumn
from ssev_dbt.warehouse.session import Session


@dataclass(frozen=True)
class WholeResult:
    query: Query
    held: Result  # not masked
    columns: Sequence[BatchColumn]
    privacy: Privacy
    masked: bool
    open_session: Callable[[], AbstractContextManager[Session]]

    @cached_property
    def first_rows(self) -> Result:
        """The rows that are held, as they may be shown."""
        return (
            self.privacy.mask_result(self.query, self.held, judge_all=True)
            if self.masked
            else self.held
        )

    def batches(self, allow_text: bool = False) -> Generator[Batch, None, None]:
        """With `allow_text`, a column may come as text: see `BatchColumn.is_text`."""
        if self.held.complete:
            yield _batch(self.columns, self.first_rows)
            return
        try:
            with (
                self.open_session() as session,
                closing(session.batches(self.query, allow_text and not self.masked)) as batches,
            ):
                yield from self._masked(batches) if self.masked else batches
        except QueryFailed as error:
            if type(error) is not QueryFailed:  # our own words, which quote no data
                raise
            raise QueryFailed(self.privacy.mask_error(self.query, error.message)) from None

    def to_arrow(self) -> Any:
        require("pyarrow", "An Arrow table")
        from ssev_dbt.output.export.arrow import to_table

        with closing(self.batches(allow_text=True)) as batches:
            return to_table(batches)

    def to_pandas(self) -> Any:
        if not find_spec("pandas"):
            raise SetupError("A DataFrame needs pandas.", "Run `pip install pandas`.")
        table = self.to_arrow()
        from ssev_dbt.output.export.arrow import to_data_frame

        return to_data_frame(table)

    def to_html(self, answer: Answer) -> str:
        from ssev_dbt.output.export.page import notebook_html

        return notebook_html(answer, self.first_rows)

    def _masked(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Each batch is judged too, and a column that was once masked stays masked."""
        hidden = _masked_places(self.first_rows)
        for batch in batches:
            names = tuple(column.name for column in batch.columns)
            judged = self.privacy.mask_result(
                self.query, Result(names, tuple(batch.rows), len(batch.rows)), judge_all=True
            )
            hidden |= _masked_places(judged)
            rows = tuple(
                tuple(MASK if n in hidden and it is not None else it for n, it in enumerate(row))
                for row in judged.rows
            )
            yield _batch(batch.columns, Result(judged.columns, rows, len(rows)))


def require(module: str, what: str) -> None:
    if not find_spec(module):
        raise SetupError(f"{what} needs the export extra.", "Run `pip install 'dbt-ssev[export]'`.")


def _batch(columns: Sequence[BatchColumn], result: Result) -> Batch:
    named = zip(result.columns, columns, strict=True)
    return Batch([BatchColumn(name, column.type) for name, column in named], result.rows)


def _masked_places(result: Result) -> set[int]:
    return {n for n, cells in enumerate(zip(*result.rows, strict=True)) if MASK in cells}
