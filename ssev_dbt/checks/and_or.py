"""`AND` and `OR` are mixed with no brackets, so a condition holds for one alternative only.

With no question, it is taken for a slip where the alternatives test one column, or where one of
them escapes a join or the filter on deleted and test rows.

A doubt. Quiet where each alternative has conditions of its own on the same columns, and where the
question describes the alternatives apart ("refunded orders, and completed ones over 20").

Bad:
    select id from orders where amount > 20 and status = 'refunded' or status = 'completed'

Good:
    select id from orders where amount > 20 and (status = 'refunded' or status = 'completed')
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import plain
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.column_roles import role_of

KIND = Kind("and_or")
_SET_APART = re.compile(
    r"(?i)[,;] (?:or|and also|plus)\b|\b(?:plus|together with|as well as|along with|or else"
    r"|regardless|whatever|(?:of|at|in|from) any|or (?:any|all|every|both|those)|the latter)\b"
)
# All that stands between the values of one list, as in "to the pool or to the sauna".
_LINKS = frozenset("or and either else the a an to in at on by from with for of".split())  # noqa: SIM905
_EITHER = re.compile(r"(?i)\b(?:or|either|oder|ou|o|eller)\b")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for either in find_all_in_scope(block.select, exp.Or):
            if isinstance(either.parent, exp.Or):
                continue
            first, *middle, last = arms = [_operands(a, exp.And) for a in _operands(either, exp.Or)]
            if len(first) + len(last) == 2 or any(len(arm) > 1 for arm in middle):
                continue
            choices = [first[-1], *(arm[0] for arm in middle), last[0]]
            common = [*first[:-1], *last[1:]]
            if _is_deliberate(arms) or not _is_slip(context.question, block, choices, common):
                continue
            names = " and ".join(sorted({block.label(c) for e in common for c in _columns(e)}))
            finding = Finding(
                KIND,
                f"AND binds before OR, so the test of {names} holds for only one alternative.",
                "Put brackets round the alternatives, or round the AND if that is meant.",
                names,
            )
            corrected = exp.and_(*first[:-1], exp.paren(exp.or_(*choices)), *last[1:])
            yield PossibleFinding(
                finding, correction=replacing(block, either, corrected), node=either
            )


def _operands(node: exp.Expr, kind: type[exp.Connector]) -> list[exp.Expr]:
    """Unlike `conjuncts`, it stops at brackets."""
    return list(node.flatten(unnest=False)) if isinstance(node, kind) else [node]


def _columns(condition: exp.Expr) -> set[exp.Column]:
    return set(condition.find_all(exp.Column))


def _is_deliberate(arms: list[list[exp.Expr]]) -> bool:
    """Whether both ends are whole cases, as in `a = 1 and b = 2 or a = 2 and b = 3`."""
    first, last = ({frozenset(_columns(test)) for test in arm} for arm in (arms[0], arms[-1]))
    if len(arms[0]) > 1 and len(arms[-1]) > 1:
        return first <= last or last <= first or len(first & last) > 1
    return len(first | last) == 1  # `x < 1 or x > 5 and x < 9`


def _is_slip(question: str, block: Block, choices: list[exp.Expr], common: list[exp.Expr]) -> bool:
    origins = [origin for e in common for c in _columns(e) if (origin := block.origin(c))]
    escapes_join = any(len(block.aliases(each)) > 1 for each in common if each.find(exp.EQ))
    if escapes_join or any(role_of(c) in ("deleted", "test", "live") for _, c in origins):
        return True
    is_one_column = len({frozenset(_columns(choice)) for choice in choices}) == 1
    if question:
        is_choice = is_one_column or bool(_EITHER.search(question))
        is_apart = is_one_column and _are_described_apart(question, choices)
        return is_choice and not (is_apart or _SET_APART.search(question))
    is_guard = any(choice.unnest().find(exp.Is) for choice in choices)  # `x is null or x > 1 and`
    return not is_guard and is_one_column


def _are_described_apart(question: str, choices: list[exp.Expr]) -> bool:
    """Whether the question says more of one value before it names the next."""
    values = [
        node.name for each in choices for node in each.find_all(exp.Literal) if node.is_string
    ]
    names = "|".join(rf"\b{re.escape(plain(value))}\b" for value in values if plain(value))
    between = re.split(names, plain(question))[1:-1] if names else []
    return any(not _LINKS.issuperset(text.split()) for text in between)


CHECK = Check(KIND, find)
