"""The method: self-refinement with ensemble voting (Yang, Chang and Chen, arXiv 2601.17942)."""

from collections.abc import Sequence

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.pipeline.agents.deep import investigate
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.gather import narrowed
from ssev_dbt.pipeline.generation import generate
from ssev_dbt.pipeline.generators import FIRST_ROUND, Generator, generators_for
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.voting.outcome import Outcome, count_votes
from ssev_dbt.pipeline.voting.vote import unanimous
from ssev_dbt.sql.lineage.link import link


def solve(job: Job, briefing: Briefing) -> Outcome:
    """From the schema, values and examples of a briefing to a counted vote."""
    thorough = job.settings.effort == "thorough"
    generators = generators_for(job.settings)
    opening = len(generators) if thorough else FIRST_ROUND
    candidates: list[Candidate] = []
    if job.settings.effort == "deep":
        briefing, candidates = investigate(job, briefing)

    # PreSQL: candidates from the whole briefing, each run, checked and refined.
    candidates += _round(job, briefing, generators[:opening])
    outcome = count_votes(job, briefing, candidates)
    if not _settled(outcome) and (rest := job.reachable(generators[opening:])):
        candidates += _round(job, briefing, rest)
        outcome = count_votes(job, briefing, candidates)
    job.require_a_model()

    # Linking, then PostSQL: the same again from only what the candidates used.
    if outcome.winner and len(generators) > 1 and (thorough or _contested(outcome)):
        queries = [candidate.query for candidate in candidates if candidate.query]
        pruned = narrowed(job, briefing, link(queries, job.catalog) or briefing.tables)
        again = _round(job, briefing, job.reachable(generators), pruned)
        latest = _latest_working(candidates, again, keep_sounder=not thorough)
        outcome = count_votes(job, briefing, latest, disputed=_disputed(outcome))
    return outcome


def _round(
    job: Job, briefing: Briefing, generators: Sequence[Generator], pruned: Briefing | None = None
) -> list[Candidate]:
    what = "1 query" if len(generators) == 1 else f"{len(generators)} queries"
    job.progress.stage(f"Writing {what}{' again, from the linked tables' if pruned else ''}")
    return generate(job, briefing, generators, pruned)


def _settled(outcome: Outcome) -> bool:
    return unanimous(outcome.ballots) and not any(ballot.flawed for ballot in outcome.ballots)


def _contested(outcome: Outcome) -> bool:
    return outcome.tally.confidence == "split" or bool(outcome.winner and outcome.winner.flawed)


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
