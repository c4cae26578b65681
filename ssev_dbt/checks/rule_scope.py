"""Decides whether a condition applies to a question, and to which of a query's tables."""

from sqlglot import exp

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.checks.row_tests import (
    CannotTell,
    constants,
    own_columns,
    without_alias,
)
from ssev_dbt.context.conditions import ROW, rows_that_count, table_named
from ssev_dbt.context.phrases import phrase_spans, singular_words
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.settings import Condition
from ssev_dbt.sql.blocks import Block, conjuncts, has_aggregate, outermost

_LEAVES_OUT = frozenset(
    singular_words(
        "not no non without except excluding exclude excl ignoring ignore out ohne sans sin"
    )
)
_REACH = 5  # words from "without" to what it leaves out
_NAME_FILLERS = frozenset(singular_words("is has was at on by flag date time id fivetran"))


def mentions(context: CheckContext, phrase: str) -> bool:
    """In the question, or in the name of a column, which also serves other languages."""
    aliases = (alias.alias for alias in context.query.tree.find_all(exp.Alias))
    return any(phrase_spans(text, phrase) for text in (*context.wordings, *aliases))


def asks_for(context: CheckContext, phrase: str) -> bool:
    """True of "with test accounts", and false of "without test accounts"."""
    if not context.question:
        return mentions(context, phrase)
    text = next((text for text in context.wordings if phrase_spans(text, phrase)), "")
    words = singular_words(text)
    return any(
        _LEAVES_OUT.isdisjoint(words[max(0, start - _REACH) : start])
        and "excluded" not in words[end : end + _REACH]
        for start, end in phrase_spans(text, phrase)
    )


def tables_under(context: CheckContext, condition: Condition) -> list[Table]:
    """Its own table if the query reads it. An answer can't avoid a rule by reading a copy."""
    table, read = table_named(context.catalog, condition.table), context.query.tables
    if own := [other for other in read if other.id == table.id]:
        return own
    if not (context.rules and context.rules.answering):
        return []
    related = related_tables(context, table)
    if not related:
        return []
    names = {c.name for part in parts_of(context, table, condition) for c in own_columns(part)}
    if copies := [other for other in related if all(map(other.column, names))]:
        return copies
    raise CannotTell(f"Its condition is on {table.name}, and the query reads {related[0].name}.")


def related_tables(context: CheckContext, table: Table) -> list[Table]:
    """The query's tables that are this one, or upstream or downstream of it."""
    lineage = context.catalog.with_ancestors
    upstream = lineage([table])
    return [t for t in context.query.tables if t.id in upstream or table.id in lineage([t])]


def parts_of(context: CheckContext, table: Table, condition: Condition) -> list[exp.Expr]:
    assert context.rules
    tree = rows_that_count(context.rules.guard, table, condition.where).resolved
    if tree is None:
        raise CannotTell("Its condition could not be followed.")
    return [without_alias(part, ROW) for part in conjuncts(tree.args["where"].this)]


def columns_of(part: exp.Expr) -> list[str]:
    return sorted({column.name for column in own_columns(part)})


def is_set_aside(context: CheckContext, condition: Condition, table: Table, part: exp.Expr) -> bool:
    """Whether the rows that this part leaves out are asked for, or shown apart from the others."""
    if is_term(context, condition):
        return False
    columns = columns_of(part)
    words = {word for name in columns for word in singular_words(name)}
    words -= _NAME_FILLERS | set(singular_words(table.name))
    if isinstance(part, exp.NEQ) or (isinstance(part, exp.Not) and part.find(exp.In, exp.EQ)):
        left_out = {value for value in constants(part) if not value.isdigit()}
    else:  # a flag is named after the rows that it marks
        is_mark = isinstance(part, exp.Not | exp.Is) or part.find(exp.Boolean)
        left_out = words if is_mark and not constants(part) else set()
    if context.question and any(asks_for(context, word) for word in left_out):
        return True

    def reads_it(block: Block, value: exp.Expr) -> bool:
        origins = map(block.origin, value.find_all(exp.Column))
        return any(o and o[0].id == table.id and o[1].name.lower() in columns for o in origins)

    assert context.rules
    if context.rules.answering:
        groups = ((block, group) for block in context.blocks for group in block.groups or ())
        is_named = any(phrase_spans(text, word) for text in context.wordings for word in words)
        is_key = any(singular_words(name)[-1:] in (("id",), ("key",)) for name in columns)
        return (
            is_named
            and not (condition.when or is_key)
            and any(reads_it(*group) for group in groups)
        )
    # A model that passes the column on leaves the choice to its readers.
    last = outermost(context.blocks)
    shown = [value for value in last.outputs.values() if not has_aggregate(value)] if last else []
    return any(last and reads_it(last, value) for value in shown)


def is_term(context: CheckContext, condition: Condition) -> bool:
    assert context.rules
    return condition.rule not in context.rules.settings.rules
