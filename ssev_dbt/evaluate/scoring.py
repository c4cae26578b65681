"""Answers one question whose SQL is known, and marks each distinct answer right or wrong."""

from msgspec import Struct

from ssev_dbt.context.build import build_context
from ssev_dbt.core.answer import Usage
from ssev_dbt.core.catalog import Example
from ssev_dbt.core.progress import SILENT
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.answer import why_unanswered
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.difference import difference
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.readings import differ_only_in_form
from ssev_dbt.generate.solve import solve
from ssev_dbt.generate.vote import Ballot


class Case(Struct, frozen=True):
    question: str
    sql: str
    models: tuple[str, ...] = ()  # the dbt models that were written for this question


class ScoredReading(Struct, frozen=True):
    sql: str
    miss: str  # why it is wrong; empty where it is right
    warnings: tuple[str, ...]


class CaseResult(Struct, frozen=True):
    """Enough to count the vote again with other weights. It has no rows, so it can be cached."""

    generators: tuple[str, ...]
    ballots: tuple[Ballot, ...]
    groups: tuple[ScoredReading, ...]
    failure: str  # why there would be no answer
    usage: Usage


def run_case(job: Job, case: Case) -> CaseResult:
    known = job.executor.run(case.sql)
    answer = Example(case.question, case.sql if known.query else "", "project")
    for model in case.models:
        job = job.without_model(model)
    job = job.restarted(SILENT)
    context = build_context(job.sources, case.question, withheld=answer)
    outcome = solve(job, context)
    if job.caller.errors:  # a vote with voters missing would measure something else
        raise next(iter(job.caller.errors.values()))
    groups = tuple(
        ScoredReading(
            best.query.sql,
            _why_wrong(job.executor, known, best),
            (*job.log.warnings, *(finding.message for finding in best.findings)),
        )
        for best, *_ in outcome.groups
        if best.query
    )
    return CaseResult(
        tuple(vote.generator for vote in outcome.votes),
        outcome.ballots,
        groups,
        "" if outcome.winner else _known_sql_error(known) or why_unanswered(outcome),
        job.log.usage(),
    )


def _known_sql_error(known: Candidate) -> str:
    return known.error and f"The known SQL does not run: {known.error}"


def _why_wrong(executor: Executor, known: Candidate, given: Candidate) -> str:
    if not (known.query and known.result):
        return _known_sql_error(known)
    assert executor.session and given.query and given.result
    if executor.session.same(known.query, given.query, known.query.ordered):
        return ""
    if executor.session.same(known.query, given.query, False):
        return "It gives the right rows in another order."
    if len(given.columns) == len(known.columns) and differ_only_in_form(known, given, ""):
        return "It gives the right values, but rounded otherwise or scaled by 100."
    if len(given.columns) != len(known.columns):
        what = f"{counted(len(given.columns), 'column')}, not {len(known.columns)}"
    elif given.result.row_count != known.result.row_count:
        what = f"{counted(given.result.row_count, 'row')}, not {known.result.row_count:,}"
    else:
        what = "other values"
    how = difference(known.query, given.query)
    return f"It gives {what}{f'; it {how}' if how else ''}."
