"""The parts that one command works with."""

from dataclasses import dataclass, replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.build import ContextSources
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.context.selection import without_downstream
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import Settings
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.generators import generators_for
from ssev_dbt.generate.model_caller import ModelCaller, UsageLog
from ssev_dbt.generate.open_project import OpenProject
from ssev_dbt.generate.query_writer import QueryWriter
from ssev_dbt.generate.tools import Toolbox
from ssev_dbt.generate.vote import VoteCounter
from ssev_dbt.generate.weights import Weights, learned_weights
from ssev_dbt.llm.models import Models
from ssev_dbt.sql.guard import Guard


@dataclass(frozen=True)
class Job:
    """A command's top function takes this, and gives each step only the parts that it uses."""

    settings: Settings
    cache: Cache
    sources: ContextSources
    executor: Executor
    caller: ModelCaller
    log: UsageLog
    weights: Weights

    @classmethod
    def of(cls, project: OpenProject, models: Models, started: float) -> "Job":
        sources, session = project.sources, project.session
        settings, guard, privacy = sources.settings, sources.guard, sources.privacy
        checker = Checker(guard, session, sources.values, privacy, project.rules)
        log = UsageLog(sources.progress, session, started)
        evidence = (answer.evidence for answer in project.answers)
        return cls(
            settings,
            sources.cache,
            sources,
            Executor(guard, privacy, checker, session),
            ModelCaller(models, log, project.warehouse),
            log,
            learned_weights(settings.voting, len(generators_for(settings)), evidence),
        )

    @property
    def catalog(self) -> Catalog:
        return self.executor.catalog

    def writer(self, context: PromptContext) -> QueryWriter:
        toolbox = Toolbox(self.executor, self.sources, context)
        return QueryWriter(self.caller, self.executor, self.settings.effort, context, toolbox)

    @property
    def counter(self) -> VoteCounter:
        return VoteCounter(self.executor, self.settings, self.weights, self.log)

    def restarted(self, progress: Progress) -> "Job":
        """This job with a new clock, no warnings and no model calls counted."""
        log = UsageLog(progress, self.executor.session)
        return replace(
            self,
            sources=replace(self.sources, progress=progress),
            caller=replace(self.caller, log=log, errors={}),
            log=log,
        )

    def without_model(self, name: str) -> "Job":
        """This job, unable to read one of the project's models or anything built on it."""
        own = (table for table in self.catalog.tables if ("ref", name) in table.refs)
        model = next(own, None)
        return self.limited_to(without_downstream(self.catalog, model)) if model else self

    def limited_to(self, catalog: Catalog) -> "Job":
        """This job, able to read only the tables of `catalog`."""
        guard = Guard(catalog, self.settings.allow_functions)
        retriever = Retriever(
            catalog, self.settings, self.sources.embedder, self.cache, self.log.progress
        )
        return replace(
            self,
            sources=replace(self.sources, guard=guard, retriever=retriever),
            executor=replace(self.executor, guard=guard),
        )
