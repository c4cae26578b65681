"""What is kept between commands: the catalog, its index, the connection and the models."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssev_dbt.context.budget import prompt_budget
from ssev_dbt.context.build import ContextSources
from ssev_dbt.context.conditions import ProjectRules
from ssev_dbt.context.keys.probes import KeyProbes
from ssev_dbt.context.live import forget_live_catalog, in_memory_warning, live_catalog
from ssev_dbt.context.privacy.patterns import reject_mistyped
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.retrieval.retriever import Retriever, unbuilt_for
from ssev_dbt.context.selection import select_tables
from ssev_dbt.context.values.values import Values
from ssev_dbt.context.vectors import TABLE_VECTORS
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.cancellation import raise_if_cancelled
from ssev_dbt.core.catalog import Catalog, Example
from ssev_dbt.core.config import load_settings, users_own_settings
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.journal import is_interrupted
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import Connection, DbtOptions, Settings
from ssev_dbt.generate.open_project import OpenProject
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.project.compiled import plain_sql
from ssev_dbt.project.evidence import SavedAnswer, saved_answers
from ssev_dbt.project.layout import cached_listings
from ssev_dbt.project.project import Project
from ssev_dbt.sql.dialects import known_dialect
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session
from ssev_dbt.warehouse.warehouse import Warehouse

if TYPE_CHECKING:
    from ssev_dbt.generate.job import Job
    from ssev_dbt.llm.models import Models

MOST_TABLES_THAT_FIT = 300  # in a prompt; choosing among more needs the embedding model


@dataclass(frozen=True)
class _CatalogView:
    """The catalog under one set of settings, reused until they change or it expires."""

    key: tuple[object, ...]
    expires: float
    guard: Guard
    privacy: Privacy
    retriever: Retriever


class Workspace:
    def __init__(
        self,
        options: DbtOptions,
        flags: Mapping[str, Any],
        progress: Progress,
        offline: bool = False,
        schema: Path | None = None,
        dialect: str | None = None,
    ) -> None:
        if dialect and not schema:
            raise UsageError("--dialect goes with --schema.", "A dbt project sets its own dialect.")
        self.options = options
        self.progress = progress
        self.offline = offline or schema is not None
        self._flags = dict(flags)
        self._schema = schema
        self._dialect = dialect
        self._embedder = Embedder(progress)
        self._lock = threading.RLock()
        self._project: Project | None = None
        self._view: _CatalogView | None = None
        self._warehouses: dict[object, Warehouse] = {}
        self._models: dict[object, Models] = {}

    @property
    def has_project(self) -> bool:
        return self._schema is None

    @property
    def project(self) -> Project:
        if not self.has_project:
            raise UsageError("This needs a dbt project.", "Leave out --schema.")
        if self._project is None:
            with self._lock:
                self._project = self._project or Project.find(self.options)
        # Every command gets here before it reads a file, so recover from an interrupted write.
        if is_interrupted(self._project.root):
            with self._project.writing(self.progress.note):
                pass
        return self._project

    def settings(self, flags: Mapping[str, Any] | None = None) -> Settings:
        """Read for each command, so that an edit to ssev.yml counts at once."""
        return load_settings(self._root, self._with_flags(flags))

    def models(self, settings: Settings, flags: Mapping[str, Any] | None = None) -> "Models":
        from ssev_dbt.llm.consent import Consent
        from ssev_dbt.llm.models import Models

        own = users_own_settings(self._with_flags(flags))
        key = settings.models, settings.base_url, settings.model_timeout, own.models, own.base_url
        consent = Consent(self._root, own, self.progress)
        with self._lock:
            return self._models.setdefault(key, Models(settings, self.progress, consent))

    def warehouse(self, connection: Connection, settings: Settings) -> Warehouse:
        key = connection.identity, settings.query_timeout, settings.max_bytes
        with self._lock:
            if key not in self._warehouses:
                self._warehouses[key] = Warehouse(connection, settings)
            return self._warehouses[key]

    @contextmanager
    def job(
        self,
        flags: Mapping[str, Any] | None = None,
        question: str = "",
        bare: Catalog | None = None,
    ) -> Iterator["Job"]:
        """The `Job` for one command. Leaving the block cancels whatever is still running.

        With `bare`, the job uses that catalog, and ignores the saved answers.
        """
        started = time.monotonic()
        with self.open(flags, question, bare) as opened:
            # Only now: `context` needs none of this, and the embedding model loads meanwhile.
            from ssev_dbt.generate.job import Job

            models = self.models(opened.sources.settings, flags)
            job = Job.of(opened, models, started)
            if (
                opened.session
                and self.project.in_memory
                and (lost := in_memory_warning(job.catalog))
            ):
                job.log.warn(lost)
            raise_if_cancelled(later=job.caller.ended.set)
            try:
                yield job
            finally:
                job.caller.ended.set()

    @contextmanager
    def open(
        self, flags: Mapping[str, Any] | None, question: str, bare: Catalog | None = None
    ) -> Iterator[OpenProject]:
        settings = self.settings(flags)
        self.progress.stage("Reading the project")
        cache = self.project.cache if self.has_project else Cache(None)
        if question and cache.has(TABLE_VECTORS):  # an earlier question needed embeddings
            self._embedder.warm()
        with cached_listings():
            catalog = bare or self._documented_catalog()
            saved = saved_answers(self.project) if self.has_project and not bare else []
        if question and len(catalog.tables) > MOST_TABLES_THAT_FIT and not settings.select:
            self._embedder.warm()
        current = [answer for answer in saved if not answer.stale]
        connection = None if self.offline else self.project.connection()
        warehouse = self.warehouse(connection, settings) if connection else None
        stamp = connection.stamp if connection else ""
        if connection and catalog.overrides:
            from ssev_dbt.project.overrides import resolve_ref_overrides

            catalog = resolve_ref_overrides(self.project, catalog, settings.sample_hours * 3600)

        with warehouse.session() if warehouse else nullcontext() as session:
            raise_if_cancelled(later=session.cancel if session else None)
            view = self._current_view(catalog, settings, cache, session, stamp)
            # A model that the question needs may have been built since the catalog was cached.
            if session and not session.queries and unbuilt_for(view.guard.catalog, question):
                self.forget_columns()
                view = self._current_view(catalog, settings, cache, session, stamp)
            values = (
                Values(view.guard, session, view.privacy, cache, stamp, settings)
                if session
                else None
            )
            rules = ProjectRules(settings, view.guard, cache)
            rules.reject_mistakes()
            sources = ContextSources(
                settings,
                view.guard,
                view.privacy,
                view.retriever,
                self._embedder,
                cache,
                values,
                _approved_examples(current),
                self.progress,
                KeyProbes(view.guard, session, cache, stamp, settings) if session else None,
            )
            yield OpenProject(sources, rules, warehouse, session, current)

    def forget_columns(self) -> None:
        with self._lock:
            self._view = None
            if not self.offline:
                forget_live_catalog(self.project.cache)

    def close(self) -> None:
        with self._lock:
            warehouses, models = self._warehouses, self._models
            self._warehouses, self._models = {}, {}
        for warehouse in warehouses.values():
            warehouse.close()
        for clients in models.values():
            clients.close()

    @property
    def _root(self) -> Path:
        return self.project.root if self.has_project else Path(self.options.project_dir or ".")

    def _with_flags(self, flags: Mapping[str, Any] | None) -> dict[str, Any]:
        return self._flags | {k: v for k, v in (flags or {}).items() if v is not None}

    def _documented_catalog(self) -> Catalog:
        if self._schema is None:
            return self.project.catalog(self.progress, self.offline)
        from ssev_dbt.project.schema_files.read import read_schema

        return read_schema(self._schema, known_dialect(self._dialect) if self._dialect else "")

    def _current_view(
        self,
        catalog: Catalog,
        settings: Settings,
        cache: Cache,
        session: Session | None,
        stamp: str,
    ) -> _CatalogView:
        production = self.project.production() if session else None
        key = (
            catalog.stamp or catalog,
            production and production.stamp,
            stamp,
            settings.select,
            settings.exclude,
            settings.allow_functions,
            settings.samples,
            settings.personal_columns,
            settings.safe_columns,
            prompt_budget(settings),
        )
        with self._lock:
            view = self._view
            if view is None or view.key != key or view.expires <= time.monotonic():
                catalog = select_tables(catalog, settings.select, settings.exclude)
                if session:
                    catalog = live_catalog(catalog, session, cache, stamp, settings, production)
                reject_mistyped(settings.personal_columns, catalog)
                view = self._view = _CatalogView(
                    key,
                    time.monotonic() + settings.sample_hours * 3600,
                    Guard(catalog, settings.allow_functions),
                    Privacy(catalog, settings, cache),
                    Retriever(catalog, settings, self._embedder, cache, self.progress),
                )
            return view


def _approved_examples(answers: Iterable[SavedAnswer]) -> tuple[Example, ...]:
    return tuple(
        Example(answer.evidence.question, sql, "approved", answer.name)
        for answer in answers
        if answer.evidence.approved and (sql := plain_sql(answer.sql))
    )
