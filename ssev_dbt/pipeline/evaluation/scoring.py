"""Putting one question with known SQL through the pipeline, and marking every reading."""

from msgspec import Struct

from ssev_dbt.core.answer import Usage
from ssev_dbt.core.progress import SILENT
from ssev_dbt.core.wording import counted
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.explain import explain
from ssev_dbt.pipeline.gather import gather
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.ssev import solve
from ssev_dbt.pipeline.trial import run
from ssev_dbt.pipeline.voting.vote import Ballot
from ssev_dbt.sql.describing.describe import difference


class Case(Struct, frozen=True):
    question: str
    sql: str
    models: tuple[str, ...] = ()  # the dbt models that were written for this question


class Marked(Struct, frozen=True):
    sql: str
    miss: str  # why it is wrong; empty where it is right
    warnings: tuple[str, ...]


class Sitting(Struct, frozen=True):
    """All that a vote with any weights needs. It holds no rows, so it can wait on disk."""

    generators: tuple[str, ...]
    ballots: tuple[Ballot, ...]
    groups: tuple[Marked, ...]
    failure: str  # why there would be no answer
    usage: Usage


def sit(job: Job, case: Case) -> Sitting:
    known = run(job, "", case.sql)
    for model in case.models:
        job = job.without_model(model)
    job = job.fresh(progress=SILENT)
    briefing = gather(job, case.question, withheld=known)
    outcome = solve(job, briefing)
    if job.model_errors:  # a vote with voters missing would measure something else
        raise next(iter(job.model_errors.values()))
    groups = tuple(
        Marked(
            best.query.sql,
            _miss(job, known, best),
            (*job.warnings, *(finding.message for finding in best.findings)),
        )
        for best, *_ in outcome.groups
        if best.query
    )
    return Sitting(
        tuple(vote.generator for vote in outcome.votes),
        outcome.ballots,
        groups,
        "" if outcome.winner else _fault(known) or explain(job, outcome, masked=True).reason,
        job.usage(),
    )


def _fault(known: Candidate) -> str:
    return known.error and f"The known SQL does not run: {known.error}"


def _miss(job: Job, known: Candidate, given: Candidate) -> str:
    if not (known.query and known.result):
        return _fault(known)
    assert job.session and given.query and given.result
    if job.session.same(known.query, given.query, known.query.ordered):
        return ""
    if job.session.same(known.query, given.query, False):
        return "It gives the right rows in another order."
    if len(given.columns) != len(known.columns):
        what = f"{counted(len(given.columns), 'column')}, not {len(known.columns)}"
    elif given.result.row_count != known.result.row_count:
        what = f"{counted(given.result.row_count, 'row')}, not {known.result.row_count:,}"
    else:
        what = "other values"
    how = difference(known.query, given.query)
    return f"It gives {what}{f'; it {how}' if how else ''}."
