"""What the runner adds to a finding: where it is, and what correcting it does to the result."""

import math
import re
from bisect import bisect_right
from decimal import Decimal

from sqlglot import exp

from ssev_dbt.core.findings import TextPosition
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import counted, is_ratio_name
from ssev_dbt.sql.edits import changes
from ssev_dbt.sql.query import Query

_TOKEN = re.compile(r"\w+|\S")


def position_of(node: exp.Expr, query: Query) -> TextPosition | None:
    """Where a node's first name or constant is in the text. None if it has none there."""
    starts = [part.meta["start"] for part in node.walk() if "start" in part.meta]
    if not starts:
        return None
    # The tree was parsed from `short_sql`, in which each ref() has become a name.
    parsed, written = (list(_TOKEN.finditer(text)) for text in (query.short_sql, query.text))
    place = bisect_right([token.start() for token in parsed], min(starts)) - 1
    moved = place
    for _, start, end, new_start, new_end in changes(
        [token[0] for token in parsed], [token[0] for token in written]
    ):
        if start <= place:
            moved = new_start if place < end else new_end + place - end
    before = query.text[: written[min(moved, len(written) - 1)].start()]
    return TextPosition(before.count("\n") + 1, len(before) - before.rfind("\n"))


def describe_difference(written: Result, corrected: Result) -> str:
    """Both results must be masked. Only row counts and numbers are quoted."""
    if written.row_count != corrected.row_count:
        rows = counted(written.row_count, "row")
        return f"It gives {rows} as written, and {corrected.row_count:,} when corrected."
    if written.complete and corrected.complete and len(written.columns) == len(corrected.columns):
        for place, name in enumerate(written.columns):
            is_ratio = is_ratio_name(name)  # a total of ratios means nothing
            before, after = (_figure(result, place, is_ratio) for result in (written, corrected))
            if before is not None and after is not None and not math.isclose(before, after):
                verb = "is" if written.row_count == 1 else "averages" if is_ratio else "totals"
                name = name.replace("count_star()", "count(*)")  # DuckDB's name for it
                return f"{name} {verb} {before:,.12g} as written, and {after:,.12g} when corrected."
    return f"It gives {counted(written.row_count, 'row')} either way, but not the same."


def _figure(result: Result, place: int, as_average: bool) -> float | None:
    """None unless the column holds numbers, which a masked one does not."""
    cells = [row[place] for row in result.rows if row[place] is not None]
    if not cells or not all(isinstance(cell, int | float | Decimal) for cell in cells):
        return None
    total = sum(map(float, cells)) / (len(cells) if as_average else 1)
    return total if math.isfinite(total) else None
