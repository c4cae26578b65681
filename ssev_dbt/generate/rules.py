"""Has a model turn rules into conditions, and lists what an answer was checked against."""

import re
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from ssev_dbt.context.build import ContextSources, build_context
from ssev_dbt.context.conditions import Derived, ProjectRules, rows_that_count, table_named
from ssev_dbt.context.metrics import column_metrics, named_metrics
from ssev_dbt.context.prompts import PromptContext, prompt
from ssev_dbt.context.rules import RULE_CHARS, defined_name, positions_that_fit
from ssev_dbt.core.errors import ModelError, QueryError
from ssev_dbt.core.settings import Condition
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import ModelCaller
from ssev_dbt.llm.blocks import without_thinking

MAX_CONDITION_CHARS = 1000
MAX_CONDITIONS = 20  # of one rule
MAX_PHRASES = 20


class _Proposal(msgspec.Struct):
    rule: int
    table: str
    where: str
    when: list[str] | None = None
    unless: list[str] | None = None
    complete: bool = False


def derive_conditions(
    caller: ModelCaller, executor: Executor, sources: ContextSources, context: PromptContext
) -> None:
    """One call for the rules and terms that have no condition yet, those of the prompt first."""
    rules = executor.checker.rules
    if rules is None or context.is_own_sql:
        return
    rules.start_answering()
    # A small model's conditions would make right queries look wrong.
    model = next((model for model in rules.settings.models if not model.small), None)
    if model is None or executor.session is None or set(rules.new).isdisjoint(context.rules):
        return
    with rules.deriving():
        new = rules.new
        if not (shown := [rule for rule in context.rules if rule in new]):
            return
        others = [rule for rule in new if rule not in shown]
        terms = [rule for rule in others if rule not in rules.settings.rules]
        asked = [*shown, *(terms[at] for at in positions_that_fit(RULE_CHARS, terms))]
        sources.progress.stage("Reading the rules")
        about = replace(
            build_context(sources, " ".join(asked)),
            question="Which conditions do these rules set?",
            rules=tuple(asked),
            metrics=(),
            examples=(),
        )
        try:
            reply = caller.complete(model, prompt("conditions", about, system=""))
        except ModelError:  # the caller has warned, and the rules stay unchecked
            return
        proposals = _proposals(reply.text)
        rules.remember(
            {
                rule: _accepted(executor, rules, rule, [p for p in proposals if p.rule == number])
                for number, rule in enumerate(asked, 1)
            }
        )


def _proposals(text: str) -> list[_Proposal]:
    """None at all unless the whole array is as asked: a rule with a part missing is not checked."""
    text = without_thinking(text)
    start = re.search(r"\[\s*\{", text)
    try:
        array = text[start.start() : text.rfind("]") + 1] if start else "[]"
        return msgspec.json.decode(array, type=list[_Proposal], strict=False)
    except (ValueError, RecursionError):
        return []


def _accepted(
    executor: Executor, rules: ProjectRules, rule: str, proposals: Sequence[_Proposal]
) -> Derived:
    terms = [term for term, means in rules.settings.terms.items() if rule == f"{term}: {means}"]
    conditions = []
    for proposal in proposals[:MAX_CONDITIONS]:
        if table := _table_if_sound(executor, proposal):
            when = (*terms, *(proposal.when or ())[:MAX_PHRASES])
            unless = tuple((proposal.unless or ())[:MAX_PHRASES])
            conditions.append(Condition(rule, table, proposal.where.strip(), when, unless))
    complete = len(conditions) == len(proposals) and all(p.complete for p in proposals)
    return Derived(tuple(conditions), bool(conditions) and complete)


def _table_if_sound(executor: Executor, proposal: _Proposal) -> str | None:
    """It must pass the guard, run, and keep some row: one that keeps none has guessed a value."""
    assert executor.session
    if len(proposal.where) > MAX_CONDITION_CHARS:
        return None
    try:
        table = table_named(executor.catalog, proposal.table)
        rows = rows_that_count(executor.guard, table, proposal.where)
        first = executor.session.run(executor.guard.admit(f"{rows.text} limit 1"))
    except QueryError:
        return None
    return table.name if first.row_count else None


def with_metrics_bound(
    executor: Executor, question: str, candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Hold all to a metric that one of them names and follows, though the question's words don't.

    That is how a translation or a new synonym binds.
    """
    if not executor.catalog.metrics:
        return list(candidates)
    named = named_metrics(question, executor.catalog)
    used = {
        metric.name: None
        for candidate in candidates
        if candidate.works and candidate.query
        for metric in column_metrics(candidate.query, executor.catalog)
        if metric not in named
        and _outcomes(executor, candidate, question).get(f"metric {metric.name}") == "held"
    }

    def bound(candidate: Candidate) -> Candidate:
        from ssev_dbt.checks.metric_differs import CHECK

        if not (used and candidate.works and candidate.query):
            return candidate
        asked = "\n".join((question, *used))
        run = executor.checker.run(candidate.query, candidate.result, asked, checks=[CHECK])
        known = {finding.key for finding in candidate.findings}
        new = [finding for finding in run.findings if finding.key not in known]
        return replace(candidate, findings=(*candidate.findings, *new)) if new else candidate

    return list(map(bound, candidates))


def outvoted_by_a_metric(
    executor: Executor, question: str, candidates: Sequence[Candidate]
) -> set[str]:
    """The generators that compute a metric otherwise, where another is shown to follow it."""
    from ssev_dbt.checks.metric_differs import KIND

    differing = [
        (candidate.generator, f"metric {finding.subject}")
        for candidate in candidates
        for finding in candidate.findings
        if finding.kind == KIND
    ]
    followed = {
        name
        for candidate in (candidates if differing else ())
        if candidate.works and not candidate.confirmed_errors
        for name, status in _outcomes(executor, candidate, question).items()
        if status == "held"
    }
    return {generator for generator, metric in differing if metric in followed}


def checked_rules(
    executor: Executor, context: PromptContext, winner: Candidate
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The rules, terms and metrics that held for the winner, and those left unchecked."""
    rules = executor.checker.rules
    if rules is None or not (rules.texts or executor.catalog.metrics):
        return (), ()
    outcomes = _outcomes(executor, winner, context.question)
    if winner.confirmed_errors:  # a metric's formula over repeated rows is not the metric
        metrics = {f"metric {metric.name}" for metric in executor.catalog.metrics}
        outcomes = {k: v for k, v in outcomes.items() if not (k in metrics and v == "held")}
    covered = {condition.rule for condition in rules.conditions}
    prose = winner.reply.prose if winner.reply else ""
    cited = {int(number) for number in re.findall(r"\bR(\d{1,4})\b", prose)}
    # A definition matters only where it is used. Any other rule may bear on any question.
    in_words_only = (
        rule
        for number, rule in enumerate(context.rules, 1)
        if rule not in covered
        and (number in cited or (rule in rules.settings.rules and not defined_name(rule)))
    )
    unchecked = (name for name, outcome in outcomes.items() if outcome == "unchecked")
    return (
        tuple(name for name, outcome in outcomes.items() if outcome == "held"),
        tuple(dict.fromkeys((*unchecked, *in_words_only))),
    )


def _outcomes(executor: Executor, candidate: Candidate, question: str) -> dict[str, str]:
    """The session has kept the results of these checks' queries, so none runs again."""
    from ssev_dbt.checks import broken_rule, metric_differs

    assert candidate.query
    checks = [broken_rule.CHECK, metric_differs.CHECK]
    run = executor.checker.run(
        candidate.query, candidate.result, question, checks=checks, in_english=candidate.in_english
    )
    return {outcome.name: outcome.status for outcome in run.rules}
