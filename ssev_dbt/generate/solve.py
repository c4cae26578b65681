"""The method: self-refinement with ensemble voting (Yang, Chang and Chen, arXiv 2601.17942)."""

from collections.abc import Sequence

from ssev_dbt.context.build import with_only_tables
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.settings import Effort
from ssev_dbt.generate.agent import investigate
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.generators import FIRST_ROUND, Generator, generate, generators_for, reachable
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.vote import Outcome, count_votes, unanimous
from ssev_dbt.sql.lineage import link_schema


def solve(job: Job, context: PromptContext) -> Outcome:
    """From the schema, values and examples that were chosen for a question, to a counted vote."""
    generators = generators_for(job.settings)
    agents: list[Candidate] = []
    if job.settings.effort == "deep":
        context, agents = investigate(job, context)

    # PreSQL: each generator writes a query, which is run, checked and refined. Then they vote.
    first = _pre_sql(job, context, generators, agents)
    if not _needs_post_sql(job.settings.effort, first, generators):
        return first

    # Schema linking: keep only the tables and columns that those queries use.
    queries = [candidate.query for candidate in first.candidates if candidate.query]
    linked = with_only_tables(
        job.sources, context, link_schema(queries, job.catalog) or context.tables
    )

    # PostSQL: each generator writes again from the linked schema.
    again = _round(job, context, reachable(job.caller, generators), linked)

    # The weighted vote, among each generator's latest working query.
    keep_sounder = job.settings.effort != "thorough"
    latest = _latest_working(first.candidates, again, keep_sounder)
    return count_votes(job, context, latest, disputed=_disputed(first))


def _pre_sql(
    job: Job, context: PromptContext, generators: Sequence[Generator], agents: list[Candidate]
) -> Outcome:
    """The first few generators are asked, and the rest only if those don't settle it."""
    opening = len(generators) if job.settings.effort == "thorough" else FIRST_ROUND
    candidates = agents + _round(job, context, generators[:opening])
    outcome = count_votes(job, context, candidates)
    if not _settled(outcome) and (rest := reachable(job.caller, generators[opening:])):
        outcome = count_votes(job, context, candidates + _round(job, context, rest))
    job.caller.require_a_model()
    return outcome


def _needs_post_sql(effort: Effort, first: Outcome, generators: Sequence[Generator]) -> bool:
    if first.winner is None or len(generators) == 1:
        return False
    return effort == "thorough" or first.tally.confidence == "split" or first.winner.flawed


def _round(
    job: Job,
    context: PromptContext,
    generators: Sequence[Generator],
    pruned: PromptContext | None = None,
) -> list[Candidate]:
    what = "1 query" if len(generators) == 1 else f"{len(generators)} queries"
    job.log.progress.stage(f"Writing {what}{' again, from the linked tables' if pruned else ''}")
    return generate(job, context, generators, pruned)


def _settled(outcome: Outcome) -> bool:
    return unanimous(outcome.ballots) and not any(ballot.flawed for ballot in outcome.ballots)


def _disputed(outcome: Outcome) -> bool:
    """Whether queries with no flaw disagree. A narrower schema can hide that, but not undo it."""
    return len({ballot.group for ballot in outcome.ballots if not ballot.flawed}) > 1


def _latest_working(
    earlier: Sequence[Candidate], later: Sequence[Candidate], keep_sounder: bool
) -> list[Candidate]:
    working = {candidate.generator: candidate for candidate in later if candidate.works}
    latest = []
    for before in earlier:
        after = working.get(before.generator, before)
        is_worse = keep_sounder and before.works and after.flawed and not before.flawed
        latest.append(before if is_worse else after.after(before))
    return latest
