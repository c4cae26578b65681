"""The list of a `NOT IN` or `<> ALL` holds NULL, so the test is true of no row.

An error.

Bad:
    select id from orders where id not in (select order_id from shipments)

Good:
    select id from orders o where not exists (select 1 from shipments s where s.order_id = o.id)
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.filters import is_negated
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.dialects import traits

KIND = Kind("not_in_nulls")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    if traits(context.query.dialect).not_in_skips_null:
        return
    for block in context.blocks:
        for test in find_all_in_scope(block.select, exp.In, exp.NEQ):
            if isinstance(test, exp.NEQ):
                query = test.right.this if isinstance(test.right, exp.All) else None
            elif is_negated(test):
                query = test.args.get("query")
                if any(isinstance(item, exp.Null) for item in test.expressions):
                    yield PossibleFinding(
                        _finding(f"the list for {block.label(test.this)}"), node=test
                    )
            else:
                continue
            for inner in context.blocks if query else ():
                if _gives_rows_to(inner, query) and _may_be_null(inner):
                    value = inner.select.selects[0].unalias()
                    without_nulls = inner.select.where(value.is_(exp.null()).not_())
                    yield PossibleFinding(
                        _finding(inner.label(value)),
                        (_probe(inner),),
                        correction=replacing(inner, inner.select, without_nulls),
                        stands_if_equal=True,
                        node=test,
                    )


def _gives_rows_to(block: Block, query: exp.Expr | None) -> bool:
    node: exp.Expr = block.select
    while node is not query and isinstance(node.parent, exp.Union | exp.Subquery):
        node = node.parent
    return node is query


def _may_be_null(block: Block) -> bool:
    value = block.select.selects[0].unalias()
    if value.is_(exp.null()).not_() in block.filters:
        return False
    origin = block.origin(value)
    plain = not block.joins and not any(isinstance(s, Block) for s in block.sources.values())
    return not (origin and origin[1].not_null and plain)


def _finding(subject: str) -> Finding:
    return Finding(
        KIND,
        f"NOT IN is true of no row, because {subject} holds NULL.",
        "Use NOT EXISTS, or leave the NULLs out of the list.",
        subject,
        level="error",
    )


def _probe(block: Block) -> str:
    builder = ProbeBuilder(block)
    builder.select.select(block.select.selects[0].unalias().as_("v0"), copy=False)
    nulls = "v0 is null"
    return builder.sql(lambda rows: count_up_to(over(rows, "1 as hit").where(nulls)))


CHECK = Check(KIND, find)
