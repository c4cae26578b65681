"""A filter misses the rows that hold its value in another case, or with spaces round it.

Or `GROUP BY` gives each spelling a row of its own. The spellings come from the values that were
sampled for the prompt, so personal columns are not covered. A doubt. Quiet for short codes, and
where the question asks for the exact spelling.

Bad:
    -- Question: How many lessons were online?
    select count(*) as n from lessons where venue = 'online'

Good:
    -- Question: How many lessons were online?
    select count(*) as n from lessons where lower(trim(venue)) = 'online'
"""

from collections import Counter
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks import missing_value
from ssev_dbt.checks.asked import asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import final_blocks, is_own_key
from ssev_dbt.checks.probes import ProbeBuilder, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block

KIND = Kind("other_spellings")
_EXACT = r"exact\w*|spel\w+|literal\w*|case sensitiv\w+|(?:upper|lower) ?case|capital\w*|as typed"
_AS_STORED = r"raw|varia\w+|clean\w*|values?|as (?:stored|entered|recorded|written)"
_CODE_LENGTH = 2  # 'mm' is not 'Mm'


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks if not asks(context, _EXACT) else ():
        for test in find_all_in_scope(block.select, exp.EQ, exp.NEQ, exp.In):
            items = test.expressions if isinstance(test, exp.In) else [test.expression]
            if items and all(item.is_string for item in items):
                yield from _missed(context, block, test, [item.name for item in items])
    for block in final_blocks(context) if not asks(context, f"{_EXACT}|{_AS_STORED}") else ():
        for group in block.groups or ():
            yield from _split(context, block, group)


def _tidy(value: str) -> str:
    return value.strip(" ").lower()


def _missed(
    context: CheckContext, block: Block, test: exp.Expr, wanted: list[str]
) -> Iterator[PossibleFinding]:
    column = test.this
    while isinstance(column, exp.Lower | exp.Upper | exp.Trim):
        column = column.this
    origin = block.origin(column)
    if not (origin and context.values and column.is_type(*exp.DataType.TEXT_TYPES)):
        return
    if origin[1].accepted_values or (test.find(exp.Trim) and test.find(exp.Lower, exp.Upper)):
        return
    tidied = list(dict.fromkeys(map(_tidy, wanted)))
    held = context.values.listed(origin[0], origin[1].name)
    alike = [value for value in held if _tidy(value) in tidied and len(value) > _CODE_LENGTH]
    others = [value for value in alike if value not in wanted]
    if not others or len(alike) == len(set(map(_tidy, alike))):  # each has but one spelling
        return
    name, shown = block.label(column), ", ".join(f"'{value}'" for value in others[:3])
    message = f"{name} also holds {shown}, which the filter takes for another value."
    finding = Finding(KIND, message, f"Compare lower(trim({name})).", name)
    meant: exp.Expr = exp.Lower(this=exp.Trim(this=column.copy())).isin(*tidied)
    meant = exp.paren(exp.not_(meant)) if isinstance(test, exp.NEQ) else meant
    yield PossibleFinding(finding, correction=replacing(block, test, meant), node=test)


def _split(context: CheckContext, block: Block, group: exp.Expr) -> Iterator[PossibleFinding]:
    origin = block.origin(group)
    if not (origin and context.values and group.is_type(*exp.DataType.TEXT_TYPES)):
        return
    if has_words(origin[1].name, "name|title"):  # two that are alike may be two things
        return
    keys = (each for each in block.groups or () if isinstance(each, exp.Column))
    if origin[1].accepted_values or any(is_own_key(block, key.table, key.name) for key in keys):
        return
    held = context.values.listed(origin[0], origin[1].name)
    spellings = Counter(_tidy(value) for value in held if len(_tidy(value)) > _CODE_LENGTH)
    if max(spellings.values(), default=0) > 1:
        name, tidied = block.label(group), exp.Lower(this=exp.Trim(this=group.copy()))
        message = f"Values of {name} that differ only in case or spaces fall into separate groups."
        finding = Finding(KIND, message, f"Group by lower(trim({name})).", name)
        builder = ProbeBuilder(block)
        builder.rows([group, tidied])
        probe = builder.sql(lambda rows: over(rows, "count(distinct v0) - count(distinct v1)"))
        yield PossibleFinding(finding, (probe,), node=group)


CHECK = Check(KIND, find, needs_question=True, explained_by=missing_value.KIND)
