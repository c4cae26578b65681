"""The agent's turn, which comes before the generators' so that they gain from its probes."""

from dataclasses import replace

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.core.errors import ModelError
from ssev_dbt.pipeline.agents import roles
from ssev_dbt.pipeline.agents.desk import CapReached, Desk
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.generators import Generator
from ssev_dbt.pipeline.job import Job
from ssev_dbt.pipeline.trial import checked


def investigate(job: Job, briefing: Briefing) -> tuple[Briefing, list[Candidate]]:
    """The briefing with what the agent learned, and the agent's own answer if it has one."""
    model = job.settings.models[0]
    desk = Desk(job, Generator(f"{model.name}/agent", model, ""), briefing, briefing)
    whole = False
    try:
        roles.plan(desk)
        roles.retrieve(desk)
        roles.link(desk)
        whole = roles.act(desk)
        for review in (roles.critique, roles.validate):
            unfinished = "" if whole else "The query does not finish the plan."
            if desk.draft and desk.draft.text and (problem := review(desk) or unfinished):
                whole = roles.refine(desk, problem) or whole
    except CapReached as cap:
        job.warn(f"The agent stopped at its cap of {cap}. The vote used what it had found by then.")
    except ModelError:
        job.require_a_model()

    tables = {table.id: table for table in (*desk.wide.tables, *desk.briefing.tables)}
    learned = replace(desk.wide.showing(tables.values()), observations=desk.briefing.observations)
    # A query for the first steps of a plan answers another question, so it gets no vote.
    own = [checked(job, desk.draft, briefing.question)] if whole and desk.draft else []
    return learned, own
