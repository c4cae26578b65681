"""A window has `ORDER BY` and no frame, so it ends at the current row and not at the last.

`LAST_VALUE` then gives the row's own value, and a share is divided by a running total.

A doubt. Quiet for `IGNORE NULLS`, which fills gaps, and for a share of the total so far.

Bad:
    select id, last_value(status) over (partition by customer_id order by id) as latest from orders

Good:
    select id, first_value(status) over (partition by customer_id order by id desc) as latest
    from orders
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import SO_FAR, is_meant
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind

KIND = Kind("default_frame")
_WHOLE = "rows between unbounded preceding and unbounded following"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for window in find_all_in_scope(block.select, exp.Window):
            if not window.args.get("order") or window.args.get("spec"):
                continue
            is_last = isinstance(window.this, exp.LastValue) and not window.find(exp.IgnoreNulls)
            is_running = is_meant(context, window, f"running|cum\\w*|up to|{SO_FAR}")
            if is_last or (_divides_its_own_value(window) and not is_running):
                name = block.label(window.this, tables=False)
                message = f"{name} takes the rows only up to the current one."
                finding = Finding(KIND, message, f"End the window with {_WHOLE.upper()}.", name)
                whole = window.copy()
                whole.set("spec", exp.condition(f"f() over ({_WHOLE})").args["spec"])
                yield PossibleFinding(
                    finding, correction=replacing(block, window, whole), node=window
                )


def _divides_its_own_value(window: exp.Window) -> bool:
    """As in `x / sum(x) over (...)`."""
    division = window.find_ancestor(exp.Div, exp.SafeDivide, exp.Select)
    if not isinstance(window.this, exp.Sum) or isinstance(division, exp.Select | None):
        return False
    return not division.this.find(exp.Window) and window.this.this in division.this.walk()


CHECK = Check(KIND, find)
