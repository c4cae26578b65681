"""Rows are ranked the opposite way to what was asked, or are cut off with no order at all.

The direction is the one that the generator stated, in any language. With no statement, it comes
from the question's superlative, if it has only one kind. It covers `ORDER BY` and a filter on a
rank. A doubt. Quiet for an order by a rank or by a negated value.

Bad:
    -- Question: Which order is the largest?
    select id from orders order by amount limit 1

Good:
    -- Question: Which order is the largest?
    select id from orders order by amount desc limit 1
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks import top_n
from ssev_dbt.checks.asked import asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import definitions, final_blocks
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("wrong_order")
_LARGE = (
    r"(?:high|larg|bigg|great|long|heavi|tall|busi|cost?li|prici|dear)est|most|maximum|top|"
    r"best selling|"
    r"meisten|(?:höchs|größ|teuers|schwers|längs)te\w?|meeste|hoogste|grootste|duurste|zwaarste|"
    r"flest|(?:högs|störs|dyras|tyngs|längs)ta?|maggior[ei]?|maior(?:es)?|"
    r"más (?:alt|car|larg)[oa]s?|"
    r"(?:le|la|les) plus(?! (?:bas|petit|faible|court|ancien|récent))|mayor(?:es)?"
)
_SMALL = (
    r"(?:low|small|few|short|light|cheap|quiet)est|least|minimum|bottom|"
    r"wenigsten|(?:niedrigs|kleins|billigs|günstigs|leichtes|kürzes)te\w?|minste|laagste|"
    r"goedkoopste|(?:lägs|billigas|kortas)ta?|minor[ei]|más (?:baj|barat|cort)[oa]s?|"
    r"(?:le|la|les) moins|menor(?:es)?"
)
_LATE = (
    r"latest|newest|most recent(?:ly)?|youngest|neuesten?|nieuwste|plus récente?s?|más recientes?"
)
_EARLY = r"earliest|oldest|least recent(?:ly)?|longest (?:standing|serving)|ältesten?|oudste"
_NO_SUPERLATIVE = re.compile(
    r"\bat (?:the )?(?:least|most)\b|"
    r"\b(?:most|least) (?:\w+able|efficient|economical|junior|senior)\b"
)
_TIE_BREAK = re.compile(r"(?i)[,.;?(][^,.;?(]*\btie[sd]?\b.*")
_GOOD = r"win|wins|revenue|sales|profit|margin|score|rating|conversion"
_BEST = r"best|strongest|beste[nrs]?|bästa?|meilleure?s?|mejor(?:es)?|miglior[ei]|melhor(?:es)?"
_WORST = (
    r"worst|weakest|poorest|schlechteste\w?|slechtste|sämsta?|pires?|peor(?:es)?|peggior[ei]|"
    r"pior(?:es)?"
)
# Merits for which the top of the list has the lowest figure.
_LOW_IS_TOP = r"speed\w*|fast\w*|quick\w*|efficien\w+|punctual\w*|reliab\w+|afforda\w+|cheap\w*"
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)
_DURATION = r"seconds|minutes|hours|days|duration"
_REVERSED = r"rank\w*|position|place|rn|tier|priority"
_DATE = r"date|time|year|month|day|at|on|birth\w*|dob|born|founded|established|opened|since"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    rankings = list(_rankings(context))
    if context.understood and context.understood.order:
        yield from _against_statement(context, rankings)
    elif len(rankings) == 1:
        block, item = rankings[0]
        descending = _direction_asked(context, block, item)
        if descending is not None and descending != bool(item.args.get("desc")):
            yield _possible_finding(block, item, descending)
    elif not rankings and asks(context, f"{_LARGE}|{_SMALL}|{_LATE}|{_EARLY}"):
        yield from _unordered(context)


def _rankings(context: CheckContext) -> Iterator[tuple[Block, exp.Ordered]]:
    """The leading sort keys that decide which rows are kept, or else that of the result."""
    cutting = []
    for block in context.blocks:
        if (order := block.select.args.get("order")) and block.select.args.get("limit"):
            key = definitions(context, block, block.selected(order.expressions[0].this))[0].value
            if not (isinstance(key, exp.Window) and isinstance(key.this, _RANKS)):
                cutting.append((block, order.expressions[0]))  # a rank has an order of its own
        for window in find_all_in_scope(block.select, exp.Window):
            is_rank = isinstance(window.this, _RANKS)
            if is_rank and (order := window.args.get("order")):
                cutting.append((block, order.expressions[0]))
    yield from cutting
    for block in final_blocks(context) if not cutting else ():
        is_asked = (context.understood and context.understood.order) or asks(
            context, r"\w+est first|most \w* ?first|(?:de|a)scending|from \w+ to"
        )
        if is_asked and (order := block.select.args.get("order")):
            yield block, order.expressions[0]


def _against_statement(
    context: CheckContext, rankings: list[tuple[Block, exp.Ordered]]
) -> Iterator[PossibleFinding]:
    assert context.understood
    stated = context.understood.order[0]
    named = [(block, item) for block, item in rankings if stated.column in _names(block, item)]
    if named and all(bool(item.args.get("desc")) != stated.descending for _, item in named):
        yield _possible_finding(*named[0], stated.descending)
    elif not rankings:
        yield from _unordered(context)


def _names(block: Block, item: exp.Ordered) -> set[str]:
    key = block.selected(item.this)
    names = {name for name, output in block.outputs.items() if output == key}
    return names | {key.name} if isinstance(key, exp.Column) else names


def _direction_asked(context: CheckContext, block: Block, item: exp.Ordered) -> bool | None:
    """True for descending. None where the question doesn't settle it for this key."""
    key = definitions(context, block, block.selected(item.this))[0].value
    name = key.name if isinstance(key, exp.Column) else ""
    if key.find(exp.Neg, exp.Case, exp.Window, exp.Rand, exp.Predicate) or has_words(
        name, _REVERSED
    ):
        return None
    text = _NO_SUPERLATIVE.sub("", " ".join(words(_TIE_BREAK.sub("", context.question))))
    if stated := set(re.findall(r"\b(de|a|in)(?:scending|creasing)\b", text)):
        return None if "de" in stated and len(stated) > 1 else "de" in stated
    # In "from highest to lowest" the first decides.
    text = re.sub(r"\bto (?:the )?(?:\w+est|most|least)\b", "", text)
    if has_words(text, _LOW_IS_TOP):
        text = re.sub(r"\b(?:top|bottom)\b", "", text)
    is_date = key.is_type(*exp.DataType.TEMPORAL_TYPES)
    late, early = has_words(text, _LATE), has_words(text, _EARLY)
    text = re.sub(rf"\b(?:{_LATE}|{_EARLY})\b", "", text)
    large, small = has_words(text, _LARGE), has_words(text, _SMALL)
    for measure, high, low in (
        (_GOOD, _BEST, _WORST),
        (_DURATION, "slowest", "fastest|quickest"),
    ):
        if not (large or small) and has_words(block.label(key, tables=False), measure):
            large, small = has_words(text, high), has_words(text, low)
    if is_date:
        count = r"(?:\d+|two|three|four|five|ten) (?!day|week|month|quarter|year)\w+"
        late, early = (
            late or has_words(text, f"last {count}"),
            early or has_words(text, f"first {count}"),
        )
        return late if late != early and not (large or small) else None
    if has_words(name, "age") and late != early and asks(context, "oldest|youngest"):
        return early
    if late or early or large == small or has_words(name, f"{_DATE}|id|name"):
        return None
    return large


def _possible_finding(block: Block, item: exp.Ordered, descending: bool) -> PossibleFinding:
    name = block.label(block.selected(item.this), tables=False)
    wanted, given = ("highest", "lowest") if descending else ("lowest", "highest")
    finding = Finding(
        KIND,
        f"The question asks for the {wanted} {name} first, but the query puts the {given} first.",
        f"Order by it {'descending' if descending else 'ascending'}.",
        name,
    )
    turned = exp.Ordered(this=item.this.copy(), desc=descending, nulls_first=False)
    return PossibleFinding(
        finding, correction=replacing(block, item, turned), declared=True, node=item
    )


def _unordered(context: CheckContext) -> Iterator[PossibleFinding]:
    tree, result = context.query.tree, context.result
    limit = tree.args.get("limit")
    if not limit or tree.find(exp.Order, exp.Max, exp.Min) or top_n.size_asked(context):
        return
    if result and limit.text("expression") == str(result.row_count) and tree.find(exp.Table):
        message = "The question asks for a ranking, but LIMIT keeps rows in no order."
        yield PossibleFinding(
            Finding(KIND, message, "Order by what ranks them.", "ranking"), node=limit
        )


CHECK = Check(KIND, find, needs_question=True)
