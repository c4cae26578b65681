"""A condition inside `COUNT` gives 0 or false where it fails, and those rows are counted too.

It covers `count(case ... else 0 end)`, `count(if(c, 1, 0))` and `count(a = b)`, also where a CTE
works out the flag. That is an error. `ELSE 0` inside `AVG` or `MIN` of a column is a doubt, quiet
where the question or the column's name speaks of zero or of all rows. So is
`avg(coalesce(x, 0))`, where the question is about the rows in which x was recorded.

The opposite is an error too: `avg(case when ... then 1 end)` has no zeros, so it is always 1.

Bad:
    select count(case when status = 'refunded' then 1 else 0 end) as refunds from orders

Good:
    select count(case when status = 'refunded' then 1 end) as refunds from orders
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, is_meant, wants_a_value
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import definitions
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("else_zero")
_ZERO_IS_MEANT = r"zero\w*|0|nothing|none|including|counting|all|every|per|share|rate"
_KNOWN = r"known|recorded|non ?null|not null|filled|whether|or not"
_RECORDED = (
    r"(?:where|when|that|which|who)(?: it| one| they)?(?: was| were| is| are)? "
    r"(?:measured|recorded|known|given|reported|rated|answered)"
    r"|(?:ignor|exclud|skipp)ing (?:the )?(?:nulls?|blanks?|missing|unknown)"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        yield from _constant_means(context, block)
        yield from _filled_means(context, block)
        for call in find_all_in_scope(block.select, exp.Count, exp.Avg, exp.Min):
            value = call.this
            if isinstance(value, exp.Distinct) and len(value.expressions) == 1:
                value = value.expressions[0]
            if not value or not (kept := _without_failures(context, block, call, value)):
                continue
            text, counts = block.label(call, tables=False), isinstance(call, exp.Count)
            effect = "counts" if counts else "takes in a zero for"
            finding = Finding(
                KIND,
                f"{text} also {effect} the rows where its condition fails.",
                "Give NULL where the condition fails: use CASE WHEN with no ELSE.",
                text,
                level="error" if counts else "doubt",
            )
            correction = replacing(block, value, kept)
            yield PossibleFinding(finding, correction=correction, declared=counts, node=call)


def _constant_means(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    for call in find_all_in_scope(block.select, exp.Avg):
        first, *others = definitions(context, block, call.this)
        flag = first.value
        if others or not isinstance(flag, exp.Case) or len(flag.args["ifs"]) > 1:
            continue
        otherwise = flag.args.get("default") or exp.null()
        if flag.args["ifs"][0].args["true"].is_number and isinstance(otherwise, exp.Null):
            text = block.label(call, tables=False)
            message = f"{text} skips the rows where its condition fails, so it never varies."
            finding = Finding(KIND, message, "Add ELSE 0.", text, level="error")
            filled = exp.Coalesce(this=call.this.copy(), expressions=[exp.Literal.number(0)])
            correction = replacing(block, call.this, filled)
            yield PossibleFinding(finding, correction=correction, declared=True, node=call)


def _filled_means(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    for call in find_all_in_scope(block.select, exp.Avg):
        filled = call.this.unnest()
        if not isinstance(filled, exp.Coalesce) or filled.expressions[0].name not in ("0", "0.0"):
            continue
        if not block.origin(filled.this) or is_meant(context, call, r"zero\w*|0|nothing|none"):
            continue
        if asks(context, _RECORDED) or wants_a_value(context.question, filled.this.name):
            text, name = block.label(call, tables=False), block.label(filled.this)
            message = f"{text} takes in a zero for the rows where {name} is NULL."
            finding = Finding(KIND, message, "Drop COALESCE: AVG skips NULLs.", text)
            correction = replacing(block, filled, filled.this)
            yield PossibleFinding(finding, correction=correction, node=call)


def _without_failures(
    context: CheckContext, block: Block, call: exp.Expr, value: exp.Expr
) -> exp.Expr | None:
    """The value with NULL where its condition fails, if it has a constant there."""
    counts = isinstance(call, exp.Count)
    for definition in definitions(context, block, value):
        flag = definition.value
        is_truth = isinstance(flag, exp.Predicate | exp.Connector | exp.Not)
        if is_truth or flag.is_type(exp.DataType.Type.BOOLEAN):
            is_stored = isinstance(flag, exp.Column)
            if not counts or isinstance(value.parent, exp.Distinct):
                return None
            if is_stored and _counts_all(context, call, flag.name):
                return None
            return exp.case().when(value.copy(), "1")
        if not isinstance(flag, exp.Case | exp.If):
            continue
        otherwise = flag.args.get("default") or flag.args.get("false")
        if not isinstance(otherwise, exp.Literal | exp.Boolean):
            continue
        # Labels may be counted as they are, by their kinds or as all rows.
        is_label = isinstance(value.parent, exp.Distinct) or definition.steps or not counts
        if is_label and otherwise.sql().lower() not in ("0", "0.0", "false", "''"):
            continue
        results = [branch.args["true"] for branch in flag.args.get("ifs") or [flag]]
        is_measure = all(result.find(exp.Column) for result in results)
        is_compared = isinstance(call.parent, exp.Predicate)
        if isinstance(value.parent, exp.Distinct) and is_compared and not is_measure:
            return None  # `= 2` asks for rows of both kinds
        if not counts and (not is_measure or is_meant(context, call, _ZERO_IS_MEANT)):
            return None
        if definition.steps:
            return exp.Nullif(this=value.copy(), expression=otherwise.copy()) if counts else None
        kept = flag.copy()
        if isinstance(kept, exp.If):
            return exp.Case(ifs=[exp.If(this=kept.this, true=kept.args["true"])])
        kept.set("default", None)
        return kept
    return None


def _counts_all(context: CheckContext, call: exp.Expr, flag: str) -> bool:
    """Whether all the known values of a stored flag are meant, and not only the true ones."""
    is_named = asks(context, words(flag)[-1]) and not asks(context, _KNOWN)
    return not is_named and is_meant(context, call, f"total|all|rows|{_KNOWN}")


CHECK = Check(KIND, find)
