"""What a query returned."""

from dataclasses import dataclass
from typing import Any

Row = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Result:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]  # in the warehouse's order; only the first ones of a large result
    row_count: int  # of the whole result

    @property
    def complete(self) -> bool:
        return len(self.rows) == self.row_count
