"""The query counts rows that a business rule or a term leaves out, or restates one wrongly.

A doubt. With no question it is an error, as only conditions in `ssev.yml` are then checked. Quiet
where following the rule gives the same result, and where the question asks for those rows. See
[rules and metrics](rules.md).

Bad:
    -- Question: How many big tickets are there?
    select count(*) from orders where amount > 25

Good:
    -- Question: How many big tickets are there?
    select count(*) from orders where amount >= 25
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, NotChecked, PossibleFinding, RuleOutcome
from ssev_dbt.checks.probes import ProbeBuilder, editing
from ssev_dbt.checks.row_tests import (
    CannotTell,
    RowTest,
    on_alias,
    overlap,
    references,
    row_tests,
    table_node,
)
from ssev_dbt.checks.rule_scope import (
    asks_for,
    columns_of,
    is_set_aside,
    is_term,
    mentions,
    parts_of,
    tables_under,
)
from ssev_dbt.context.conditions import ROW, quoted
from ssev_dbt.context.phrases import phrase_spans
from ssev_dbt.context.rules import named_rules
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.settings import Condition
from ssev_dbt.sql.blocks import Block, with_filter

KIND = Kind("broken_rule")
_ONE_FIGURE = " If another figure of the query needs other rows, use a CASE in the aggregate."


def find(context: CheckContext) -> Iterator[PossibleFinding | NotChecked | RuleOutcome]:
    rules = context.rules
    # An answer's second pass has no question, which may be what set a rule aside.
    if rules is None or (rules.answering and not context.question):
        return
    named = named_rules(context.typed_question, rules.settings) if rules.answering else []
    by_rule: dict[str, list[Condition]] = {rule: [] for rule in named}
    for condition in rules.conditions:
        by_rule.setdefault(condition.rule, []).append(condition)
    for rule, conditions in by_rule.items():
        yield from _check_rule(context, rule, conditions, rule in named)


def _check_rule(
    context: CheckContext, rule: str, conditions: list[Condition], is_named: bool
) -> Iterator[PossibleFinding | NotChecked | RuleOutcome]:
    assert context.rules
    held, broken, why = False, [], "" if conditions else "It has no condition."
    for condition in conditions:
        if any(asks_for(context, phrase) for phrase in condition.unless):
            continue
        applies = not condition.when or any(mentions(context, name) for name in condition.when)
        if not (applies or is_named):
            continue
        try:
            tables = tables_under(context, condition)
            verdicts = [_verdict(context, condition, table) for table in tables]
        except CannotTell as reason:
            why, is_named = (
                str(reason),
                is_named or bool(context.run and not context.rules.answering),
            )
            continue
        except QueryError:  # the warehouse's own words may quote data
            why, is_named = "The query that tests it can't run here.", True
            continue
        findings = [verdict for verdict in verdicts if isinstance(verdict, Finding)]
        if applies:
            broken += findings
        elif findings:
            why = "The question may not mean it, and the query does not follow it."
        held = held or True in verdicts
        is_named = is_named and not (verdicts and not any(verdicts))  # it is set aside
    if (held or broken) and not context.rules.is_covered(rule):
        why = why or "Only the rows that it counts were checked."
    elif is_named and conditions and not (held or broken or why):
        why = "The query reads none of its tables, or the question sets it aside."

    yield from map(PossibleFinding, broken)
    if broken or why or held:
        yield RuleOutcome(rule, "broken" if broken else "unchecked" if why else "held")
    if why and is_named:
        yield NotChecked(
            KIND, "left_out", f"The query was not checked against {quoted(rule)}. {why}", rule
        )


@dataclass
class _Correction:
    """The edits that make a query follow a condition."""

    filters: list[exp.Expr] = field(default_factory=list)
    replaced: list[tuple[RowTest, exp.Expr]] = field(default_factory=list)
    is_followed: bool = False  # some part needs no edit

    def apply(self, builder: ProbeBuilder, table: Table, reads: list[tuple[Block, str]]) -> None:
        for test, part in self.replaced:
            builder.copy_of(test.node).replace(exp.paren(test.in_place(part)))
        for block, alias in reads if self.filters else ():
            wanted, select = exp.and_(*self.filters), builder.select_of(block)
            if wanted.find(exp.Query) or any(join.side for join in block.joins):
                rows = exp.select("*").from_(table_node(table, block.query.dialect, ROW))
                node = builder.copy_of(block.nodes[alias])
                node.replace(rows.where(on_alias(wanted, table, ROW)).subquery(alias))
            else:
                select.where(on_alias(wanted, table, alias), copy=False)


def _verdict(context: CheckContext, condition: Condition, table: Table) -> Finding | bool:
    """A finding, or True if the query follows the condition, or False if it is set aside."""
    reads = references(context.blocks, table)
    if not reads:
        raise CannotTell("The checks could not follow the query.")
    correction = _Correction()
    parts = parts_of(context, table, condition)
    # `amount >= 10 and amount < 20` is one test of one column.
    for _, same_columns in groupby(sorted(parts, key=columns_of), columns_of):
        part = exp.and_(*same_columns)
        if not is_set_aside(context, condition, table, part):
            _plan(context, condition, table, part, correction)
    if not (correction.filters or correction.replaced):
        return correction.is_followed
    if context.confirm is None:
        raise CannotTell("That needs the warehouse.")

    dialect = context.query.dialect
    missing = [*correction.filters, *(part for _, part in correction.replaced)]
    wanted = exp.and_(*dict.fromkeys(missing)).sql(dialect, normalize_functions="lower")
    finding = Finding(
        KIND,
        f"It does not follow the rule {quoted(condition.rule)}: the rows of {table.name} that "
        f"count are those where {wanted}.",
        "Count just those rows, unless others are asked for." + _ONE_FIGURE * bool(condition.when),
        f"{table.name} where {' '.join(condition.where.split())}",
        level="doubt" if context.question else "error",
    )
    corrected = editing(reads[0][0], lambda builder: correction.apply(builder, table, reads))
    outcome = context.confirm(PossibleFinding(finding, correction=corrected))
    if isinstance(outcome, NotChecked):
        raise QueryError(outcome.message)
    return outcome or True


def _plan(
    context: CheckContext,
    condition: Condition,
    table: Table,
    part: exp.Expr,
    correction: _Correction,
) -> None:
    """Add the edit that this part of the condition calls for, given the query's own tests."""
    tests = list(row_tests(context.blocks, table, columns_of(part)))
    same = [test for test in tests if test.on_table == part]
    if _are_enough(context, condition, table, same):
        correction.is_followed = True
        return
    if part.find(exp.Query) and condition.when and context.query.tree.find(exp.Div, exp.Case):
        raise CannotTell("The query may compare its rows with the others.")
    others = [test for test in tests if test not in same and context.run]
    overlaps = [(test, overlap(context, table, test.on_table, part)) for test in others]
    same += [test for test, rows in overlaps if not (rows.only_first or rows.only_second)]
    if _are_enough(context, condition, table, same):
        correction.is_followed = True
        return
    for test, rows in overlaps:
        if rows.only_first and not rows.both:
            is_opposite = is_term(context, condition) and not rows.neither
            is_negated = not any(asks_for(context, name) for name in condition.when)
            if is_opposite and (is_negated or not test.is_filter):
                correction.is_followed = True
            elif context.question and not test.is_asked_for(context):
                raise CannotTell("The query picks out the rows that it leaves out.")
            return
        is_a_try = condition.when and (test.restates(part) or not test.is_filter)
        if is_a_try and test not in same and not test.is_asked_for(context):
            correction.replaced.append((test, part))
            return
    correction.filters.append(part)


def _are_enough(
    context: CheckContext, condition: Condition, table: Table, tests: list[RowTest]
) -> bool:
    """Whether these tests, each the same as the condition, decide all that it applies to."""
    tests = list(filter(_binds, tests))
    if not tests or is_term(context, condition):
        return bool(tests)
    if len(references(context.blocks, table)) == 1 and any(test.is_filter for test in tests):
        return True
    if not condition.when:
        return False
    # The rule is for one figure, and the query may hold another that needs other rows.
    figures = [(block, call) for block in context.blocks for call in block.aggregates]
    named = [
        (block, call)
        for block, call in figures
        if (column := call.find_ancestor(exp.Alias))
        and any(phrase_spans(column.alias, name) for name in condition.when)
    ]
    amounts = [(block, call) for block, call in figures if isinstance(call, exp.Sum | exp.Avg)]
    covered = [any(_decides(test, *figure) for test in tests) for figure in named or amounts]
    if not named and any(covered) and not all(covered):
        raise CannotTell("It is not clear which of the query's figures it is about.")
    return all(covered)


def _decides(test: RowTest, block: Block, call: exp.Expr) -> bool:
    """Whether a test chooses the rows of an aggregate, there or in a block that it reads."""
    if test.block is block:
        whole = with_filter(call)
        return test.is_filter or any(node is test.node for node in whole.walk())
    inner = (source for source in block.sources.values() if isinstance(source, Block))
    return any(test.block is source or _decides(test, source, call) for source in inner)


def _binds(test: RowTest) -> bool:
    """Whether the test decides what counts. In an OR, or on the kept side of a join, it may not."""
    if not test.is_filter:
        return not test.node.find_ancestor(exp.Where, exp.Join) or bool(
            test.node.find_ancestor(exp.Filter)
        )
    join = test.node.find_ancestor(exp.Join, exp.Select)
    if isinstance(join, exp.Join) and join.side:
        return join.side == "LEFT" and test.block.aliases(test.node) == {join.alias_or_name}
    return True


CHECK = Check(KIND, find, limit=None)
