"""The method: self-refinement with ensemble voting (Yang, Chang and Chen, arXiv 2601.17942)."""

from collections.abc import Sequence

from ssev_dbt.context.build import with_only_tables
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.generate.agent import investigate
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.generators import FIRST_ROUND, Generator, generators_for, model_of
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.query_writer import reachable
from ssev_dbt.generate.rules import derive_conditions
from ssev_dbt.generate.vote import Outcome, weight_by_group
from ssev_dbt.sql.lineage import link_schema

SMALL_FIRST_ROUND = 2  # a small model's third query adds nothing to two that agree


def solve(job: Job, context: PromptContext) -> Outcome:
    """From the schema, values and examples that were chosen for a question, to a counted vote."""
    effort, generators = job.settings.effort, generators_for(job.settings)
    derive_conditions(job.caller, job.executor, job.sources, context)
    if effort == "thorough":
        return _two_stages(job, context, generators)

    # ReCAPAgent-SQL: explore the data first. The agent's own answer is one more candidate.
    candidates: list[Candidate] = []
    if effort == "deep":
        context, candidates = investigate(job.caller, job.executor, job.sources, context)

    # The first round writes blind. Each query is run, checked and refined, and then they vote.
    first = FIRST_ROUND
    if all(generator.model.small for generator in generators):
        first, generators = SMALL_FIRST_ROUND, generators[:FIRST_ROUND]
    writer = job.writer(context)
    candidates += writer.write(generators[:first])
    outcome = job.counter.count(context, candidates)

    # The rest see those queries and results, and get tools, while they can change the outcome.
    waiting = generators[first:]
    informed = {model_of(candidate.generator) for candidate in candidates if candidate.repairs}
    while asked := _worth_asking(job, outcome, reachable(job.caller, waiting), informed, first):
        candidates += writer.write(asked, earlier=candidates)
        outcome = job.counter.count(context, candidates)
        waiting = [generator for generator in waiting if generator not in asked]
        informed |= {generator.model.name for generator in asked}
    job.caller.require_a_model()
    return outcome


def _worth_asking(
    job: Job, outcome: Outcome, waiting: Sequence[Generator], informed: set[str], enough: int
) -> Sequence[Generator]:
    """The fewest generators that could decide the vote. None once it is decided.

    `enough` ballots that agree decide it. Where every query has a flaw, only models that have
    not yet been `informed` of it are asked, and only while they could outweigh the others.
    """
    ballots, weight_of = outcome.ballots, job.weights.of
    totals = weight_by_group(ballots, weight_of)
    leader, cast = max(totals.values(), default=0), sum(totals.values())
    if len(ballots) >= enough and all(ballot.flawed for ballot in ballots) and leader > cast / 2:
        fresh = [generator for generator in waiting if generator.model.name not in informed]
        return fresh[:1] if sum(weight_of(each.name) for each in fresh) > cast else []
    if len(ballots) >= enough and len(totals) == 1:
        return []
    half = (cast + sum(weight_of(each.name) for each in waiting)) / 2
    count = 0 if len(totals) > 1 else enough - len(ballots)
    while count < len(waiting) and leader + sum(weight_of(g.name) for g in waiting[:count]) <= half:
        count += 1
    return waiting[:count]


def _two_stages(job: Job, context: PromptContext, generators: Sequence[Generator]) -> Outcome:
    """The paper's recipe, in which every generator writes twice."""
    # PreSQL: each generator writes a query, which is run, checked and refined.
    writer = job.writer(context)
    pre_sql = job.counter.count(context, writer.write(generators))
    job.caller.require_a_model()
    if pre_sql.winner is None or len(generators) == 1:
        return pre_sql

    # Schema linking: keep only the tables and columns that those queries use.
    queries = [candidate.query for candidate in pre_sql.candidates if candidate.query]
    tables = link_schema(queries, job.catalog) or context.tables
    linked = with_only_tables(job.sources, context, tables)

    # PostSQL: each generator writes again from the linked schema, and refines that query.
    post_sql = writer.write(reachable(job.caller, generators), linked=linked)

    # Weighted majority vote, among each generator's latest working query.
    working = {candidate.generator: candidate for candidate in post_sql if candidate.works}
    finalists = [
        working.get(before.generator, before).with_doubts_of(before)
        for before in pre_sql.candidates
    ]
    # Agreement after schema linking doesn't cancel a dispute among queries with no flaw.
    disputed = len({ballot.group for ballot in pre_sql.ballots if not ballot.flawed}) > 1
    return job.counter.count(context, finalists, disputed)
