"""Two joined columns both hold values, but none in common, so the join matches no row.

It is looked for where the result has no rows, or a column of only NULLs or zeros. With no
question it takes a result with no rows, as a model's outer joins often match nothing on dev data.

A doubt. No repair is tried for a declared relationship, as the fault is then in the data. Quiet for
dates, and for `NOT IN`.

Bad:
    select c.name from customers c join shipments s on s.carrier = c.city

Good:
    select c.name from customers c join orders o on o.customer_id = c.id
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks import wrong_join
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.filters import is_negated
from ssev_dbt.checks.wrong_join import are_related, matched_columns, no_match_probe
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.resolve import data_type

KIND = Kind("empty_join")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    result, dialect = context.result, context.query.dialect
    if result is None:
        return
    has_blank_column = not all(map(any, zip(*result.rows, strict=True)))
    if result.rows and not (has_blank_column and context.question):
        return
    reported = {possible.finding.subject for possible in wrong_join.find(context)}
    for block in context.blocks:
        for node, pairs in matched_columns(block, context.blocks):
            for one, other in () if is_negated(node) else pairs:
                names = sorted(f"{t.name}.{c.name}".lower() for t, c in (one, other))
                subject = "=".join(names)
                is_date = data_type(one[1].type, dialect).is_type(*exp.DataType.TEMPORAL_TYPES)
                if one == other or is_date or subject in reported:
                    continue
                finding = Finding(
                    KIND,
                    f"No value of {names[0]} is in {names[1]}, so they match no row.",
                    "Check that they hold the same thing, in the same case, spacing and type.",
                    subject,
                    repairable=not are_related(one, other, context.catalog),
                )
                filled = (
                    f"select count(*) from (select 1 as hit from {quote_short(table.name, dialect)}"
                    f" where {quote(column.name, dialect)} is not null limit 1) as probed"
                    for table, column in (one, other)
                )
                probes = (no_match_probe(one, other, dialect), *filled)
                yield PossibleFinding(finding, probes, node=node)


CHECK = Check(KIND, find, reads_rows=True, limit=None)
