"""The result has several rows for each of the things that the generator said a row stands for.

It works in any language. A doubt. Quiet where no grain was stated, where its columns are not in
the result, and for subtotals. With one row stated, rows that tie for first place are allowed.

Bad:
    -- Understood: {"grain": ["customer_id"]}
    select customer_id, sum(amount) as spent from orders group by customer_id, status

Good:
    -- Understood: {"grain": ["customer_id"]}
    select customer_id, sum(amount) as spent from orders group by customer_id
"""

from collections.abc import Iterator

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import repeats_probe
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import outermost

KIND = Kind("wrong_grain")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    stated, result, block = context.understood, context.result, outermost(context.blocks)
    if not (stated and result and block) or stated.grain is None or block.has_subtotals:
        return
    if result.row_count < 2:
        return
    if not stated.grain:
        if block.groups and not (stated.order or block.select.args.get("having")):
            message = "The question asks for one row, but the query gives one for each group."
            yield PossibleFinding(Finding(KIND, message, "Leave out the GROUP BY.", "one row"))
        return
    names = [name.lower() for name in result.columns]
    if any(names.count(name) != 1 for name in stated.grain):
        return
    places, subject = [names.index(name) for name in stated.grain], ", ".join(stated.grain)
    finding = Finding(
        KIND,
        f"The question asks for one row for each {subject}, but some have several.",
        "Group by just those columns, or find the join that repeats them.",
        subject,
    )
    if not result.complete:
        columns = [result.columns[place] for place in places]
        yield PossibleFinding(finding, (repeats_probe(context.query, columns),))
    elif len({repr([row[place] for place in places]) for row in result.rows}) < result.row_count:
        yield PossibleFinding(finding)


CHECK = Check(KIND, find, reads_rows=True)
