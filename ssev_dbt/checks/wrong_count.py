"""`COUNT` counts rows, where the question asks for something else.

It asks how many things there are, and the column that names them repeats. Or it asks for all the
rows, and the column has NULLs. Or the column is a quantity, which is to be added up. Or
`HAVING` counts rows to find those that have "both" of the values in a list.

A doubt. Quiet where the question says to count each row.

Bad:
    -- Question: How many customers have ordered?
    select count(customer_id) as n from orders

Good:
    -- Question: How many customers have ordered?
    select count(distinct customer_id) as n from orders
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks import fan_out
from ssev_dbt.checks.asked import asks
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import final_blocks
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, singular, words
from ssev_dbt.sql.blocks import Block, conjuncts

KIND = Kind("wrong_count")
_COUNTED = re.compile(
    r"\b(?:how many|number of|count of|count the) (different |distinct |unique )?(\w+)(.*)"
)
_TIMES = r"or more|at least (?:\d+|two|three)|twice|more than"
_NO_CONDITION = re.compile(
    r"(?: (?:are|were|there|have|been|do|did|we|had|in|all|total|altogether|per \w+))*"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    wants_each = asks(context, r"both|all (?:of|three|four)|each of")
    for block in context.blocks if wants_each and not asks(context, _TIMES) else ():
        yield from _rows_for_values(block)
    asked = _COUNTED.search(" ".join(words(context.question)))
    for block in final_blocks(context) if asked else ():
        counts = [call for call in block.aggregates if isinstance(call, exp.Count)]
        if asked and len(set(counts)) == 1 and not _COUNTED.search(asked[3]):
            yield from _miscounted(block, counts[0], asked)


def _rows_for_values(block: Block) -> Iterator[PossibleFinding]:
    having = block.select.args.get("having")
    lists = [test for test in block.filters if isinstance(test, exp.In) and test.expressions[1:]]
    for test in conjuncts(having and having.this) if len(lists) == 1 else ():
        call, listed = test.this, lists[0]
        if not (isinstance(test, exp.EQ | exp.GTE) and isinstance(call, exp.Count)):
            continue
        if test.expression.name == str(len(listed.expressions)) and not call.find(exp.Distinct):
            name = block.label(listed.this)
            message = f"HAVING counts rows, so one value of {name} can count several times."
            finding = Finding(KIND, message, f"Use count(distinct {name}).", name)
            meant = exp.Count(this=exp.Distinct(expressions=[listed.this.copy()]))
            yield PossibleFinding(finding, correction=replacing(block, call, meant), node=call)


def _counted_value(block: Block, call: exp.Count, noun: str) -> exp.Expr:
    """For the rows of one table, its column that names what the question counts."""
    (alias, table), *others = block.sources.items() or [("", None)]
    name = f"{singular(noun)}_id"
    if isinstance(call.this, exp.Star) and isinstance(table, Table) and not others:
        is_other = singular(noun) != noun and not entity(table.name).endswith(singular(noun))
        return exp.column(name, alias) if is_other else exp.Star()
    return call.this or exp.Star()


def _is_quantity(name: str, asked: re.Match[str], is_of_rows: bool) -> bool:
    """Whether the column holds what is asked for, as `hours` does for "how many hours"."""
    is_asked = f"{asked[2]}{asked[3]} ".startswith(" ".join(words(name)) + " ")
    return is_asked and name.lower().endswith("s") and not (is_of_rows or asked[1])


def _miscounted(block: Block, call: exp.Count, asked: re.Match[str]) -> Iterator[PossibleFinding]:
    if not (stored := block.origin(value := _counted_value(block, call, asked[2]))):
        return
    (table, column), noun = stored, singular(asked[2])
    label = f"{table.name}.{column.name}".lower()
    is_of_rows = entity(table.name).endswith(noun)
    # In "customer orders" the noun only describes the next one.
    names_table = singular(next(iter(asked[3].split()), "")) in entity(table.name).split()
    is_named = words(column.name) == [noun, "id"] or (asked[1] and noun in words(column.name))
    meant: exp.Expr
    if value.is_type(*exp.DataType.NUMERIC_TYPES) and _is_quantity(column.name, asked, is_of_rows):
        message = f"count({label}) counts rows, and doesn't add the column up."
        finding, meant = Finding(KIND, message, "Use SUM.", label), exp.Sum(this=value.copy())
    elif is_named and not names_table and (column.name,) not in table.unique_keys:
        if re.search(rf"\bcount(?:ing)? (?:each|every) (?!{noun}|one\b|person)", asked[3]):
            return
        message = f"{block.label(call)} counts each {noun} once for each of its rows."
        finding = Finding(KIND, message, "Use COUNT(DISTINCT ...).", label)
        meant = exp.Count(this=exp.Distinct(expressions=[value.copy()]))
    elif is_of_rows and _NO_CONDITION.fullmatch(asked[3]) and not (column.not_null or block.joins):
        message = f"count({label}) leaves out the rows where it is NULL."
        finding, meant = Finding(KIND, message, "Use COUNT(*).", label), exp.Count(this=exp.Star())
    else:
        return
    yield PossibleFinding(finding, correction=replacing(block, call, meant), node=call)


CHECK = Check(KIND, find, needs_question=True, explained_by=fan_out.KIND)
