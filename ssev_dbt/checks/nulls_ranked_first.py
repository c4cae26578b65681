"""NULLs sort first on this engine, so rows with no value take the top places of a ranking.

Postgres and Snowflake do this for `DESC`; SQLite and BigQuery for `ASC`. A doubt. Quiet where the
query writes `NULLS FIRST`, or selects a key that is not NULL in its first row.

Bad:
    -- Engine: sqlite
    select name from customers order by referrer_id limit 1

Good:
    -- Engine: sqlite
    select name from customers where referrer_id is not null order by referrer_id, id limit 1
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import outermost

KIND = Kind("nulls_ranked_first")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if re.search(r"(?i)\bnulls\s+first\b", context.query.text):
        return
    for block in context.blocks:
        order = block.select.args.get("order")
        if not (order and block.select.args.get("limit")):
            continue
        item = order.expressions[0]
        key, outputs = block.selected(item.this), list(block.outputs.values())
        stored = block.origin(key)
        is_padded = any(join.side for join in block.joins)
        if not item.args.get("nulls_first") or isinstance(key, exp.Count | exp.Coalesce | exp.Rand):
            continue
        if stored and stored[1].not_null and not is_padded:
            continue
        rows = context.result.rows if context.result and block is outermost(context.blocks) else ()
        is_shown = rows and key in outputs and len(outputs) == len(rows[0])
        if is_shown and rows[0][outputs.index(key)] is not None:
            continue
        name = block.label(key)
        finding = Finding(
            KIND,
            f"Rows where {name} is NULL sort first on this engine, and the limit keeps them.",
            "Sort NULLs last, or leave those rows out.",
            name,
        )
        builder, last = ProbeBuilder(block), item.copy()
        builder.results([key])
        last.set("nulls_first", False)
        probe = builder.sql(lambda rows: count_up_to(over(rows, "1 as hit").where("v0 is null")))
        yield PossibleFinding(finding, (probe,), correction=replacing(block, item, last), node=item)


CHECK = Check(KIND, find, reads_rows=True)
