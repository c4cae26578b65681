"""The method: self-refinement with ensemble voting (Yang, Chang and Chen, arXiv 2601.17942)."""

from collections.abc import Sequence

from ssev_dbt.context.build import with_only_tables
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.core.settings import Effort
from ssev_dbt.generate.agent import investigate
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.generators import (
    FIRST_ROUND,
    Generator,
    QueryWriter,
    generators_for,
    reachable,
)
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.vote import Outcome, VoteCounter, unanimous
from ssev_dbt.sql.lineage import link_schema


def solve(job: Job, context: PromptContext) -> Outcome:
    """From the schema, values and examples that were chosen for a question, to a counted vote."""
    effort, generators = job.settings.effort, generators_for(job.settings)

    # ReCAPAgent-SQL: explore the data first. The agent's own answer is one more candidate.
    from_agent: list[Candidate] = []
    if effort == "deep":
        context, from_agent = investigate(job.caller, job.executor, job.sources, context)

    # PreSQL: each generator writes a query, which is run, checked and refined. Then they vote.
    pre_sql = _pre_sql(job.writer, job.counter, context, generators, from_agent)
    if not _needs_post_sql(effort, pre_sql, generators):
        return pre_sql

    # Schema linking: keep only the tables and columns that those queries use.
    queries = [candidate.query for candidate in pre_sql.candidates if candidate.query]
    tables = link_schema(queries, job.catalog) or context.tables
    linked = with_only_tables(job.sources, context, tables)

    # PostSQL: each generator writes again from the linked schema, and refines that query.
    post_sql = job.writer.write(context, reachable(job.caller, generators), linked)

    # Weighted majority vote, among each generator's latest working query.
    finalists = _latest_working(pre_sql.candidates, post_sql, keep_unflawed=effort != "thorough")
    return job.counter.count(context, finalists, disputed=_disputed(pre_sql))


def _pre_sql(
    writer: QueryWriter,
    counter: VoteCounter,
    context: PromptContext,
    generators: Sequence[Generator],
    from_agent: list[Candidate],
) -> Outcome:
    """Ask the first few generators, and the rest only if those disagree or a check objects."""
    first = len(generators) if writer.effort == "thorough" else FIRST_ROUND
    candidates = from_agent + writer.write(context, generators[:first])
    outcome = counter.count(context, candidates)
    if not _settled(outcome) and (rest := reachable(writer.caller, generators[first:])):
        outcome = counter.count(context, candidates + writer.write(context, rest))
    writer.caller.require_a_model()
    return outcome


def _needs_post_sql(effort: Effort, pre_sql: Outcome, generators: Sequence[Generator]) -> bool:
    if pre_sql.winner is None or len(generators) == 1:
        return False
    return effort == "thorough" or pre_sql.tally.confidence == "split" or pre_sql.winner.flawed


def _settled(outcome: Outcome) -> bool:
    return unanimous(outcome.ballots) and not any(ballot.flawed for ballot in outcome.ballots)


def _disputed(outcome: Outcome) -> bool:
    """Whether queries with no flaw disagree. Agreement after schema linking doesn't cancel that."""
    return len({ballot.group for ballot in outcome.ballots if not ballot.flawed}) > 1


def _latest_working(
    earlier: Sequence[Candidate], later: Sequence[Candidate], keep_unflawed: bool
) -> list[Candidate]:
    working = {candidate.generator: candidate for candidate in later if candidate.works}
    latest = []
    for before in earlier:
        after = working.get(before.generator, before)
        is_worse = keep_unflawed and before.works and after.flawed and not before.flawed
        latest.append(before if is_worse else after.with_ambiguities_of(before))
    return latest
