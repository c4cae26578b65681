"""What we remember of a table's values."""

from collections.abc import Callable, Container, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.context.values.folding import fold
from ssev_dbt.context.values.withheld import Withheld

# A longer value is no use as a filter, and is not kept.
MAX_VALUE_LENGTH = 120


class ValueList(Struct, frozen=True):
    values: tuple[str, ...]  # commonest first
    keys: tuple[str, ...]  # the same, folded
    distinct: int  # how many the rows scanned held
    complete: bool = False  # the column holds no other value
    repeats: bool = False  # most rows share their value with another


class Profile(Struct, frozen=True):
    read_at: float
    columns: tuple[str, ...]  # those that we set out to read
    cells: dict[str, tuple[str, ...]] = {}  # the sample rows, by column, ready to show
    lists: dict[str, ValueList] = {}
    ranges: dict[str, tuple[str, str]] = {}
    judged: dict[str, bool] = {}  # whether it is safe, for each column in which a value was seen
    withheld: dict[str, Withheld] = {}  # the text columns that were not judged safe
    whole: bool = False  # the scan reached the end of the table
    skipped: str = ""  # why some or all of it could not be read
    # What live look-ups found in the columns whose lists are partial, by question, oldest first.
    asked: dict[str, dict[str, ValueList]] = {}

    def keeping(self, keep: Callable[[str], bool]) -> "Profile":
        """The same, with no trace of the other columns' values."""
        kept = dict.fromkeys(filter(keep, self.columns))
        if len(kept) == len(self.columns):
            return self
        withheld = {name: form for name, form in self.withheld.items() if name in kept}
        return replace(self.showing(kept), columns=tuple(kept), withheld=withheld)

    def showing(self, kept: Container[str]) -> "Profile":
        """The same, with the values of these columns only."""
        return replace(
            self,
            cells={name: cells for name, cells in self.cells.items() if name in kept},
            lists={name: found for name, found in self.lists.items() if name in kept},
            ranges={name: ends for name, ends in self.ranges.items() if name in kept},
            asked={
                question: {name: found for name, found in lists.items() if name in kept}
                for question, lists in self.asked.items()
            },
        )


def value_list(
    values: Sequence[str], distinct: int = 0, whole: bool = False, repeats: bool = False
) -> ValueList:
    kept = _short(values)
    complete = whole and len(kept) == distinct
    return ValueList(kept, tuple(map(fold, kept)), max(distinct, len(kept)), complete, repeats)


def _short(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(value for value in values if len(value) <= MAX_VALUE_LENGTH)
