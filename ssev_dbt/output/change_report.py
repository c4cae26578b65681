"""A repaired or ported file, as a person reads it."""

from collections.abc import Iterable, Sequence

from rich.console import Console

from ssev_dbt.core.answer import Reading
from ssev_dbt.core.wording import counted
from ssev_dbt.output.terminal import print_code, result_table, text
from ssev_dbt.sql.transpile.transpilation import Difference

SPLIT_READINGS = 2
SPLIT_ROWS = 5


def print_choices(console: Console, readings: Sequence[Reading]) -> None:
    for reading in readings[:SPLIT_READINGS]:
        votes = counted(len(reading.generators), "vote")
        console.print(text(f"Repair {reading.number} ({votes})", "bold"))
        print_code(console, reading.dbt_sql)
        total = reading.row_count or 0
        console.print("", result_table(console, reading.columns, reading.rows, total, SPLIT_ROWS))
        console.print()


def ran(row_count: int | None) -> str:
    if row_count is None:
        return "fits the schema, but was not run"
    return f"runs, and returns {counted(row_count, 'row')}"


def difference_lines(differences: Iterable[Difference], mended: bool) -> list[str]:
    return [str(each) for each in differences if each.mended is mended and not each.unported]
