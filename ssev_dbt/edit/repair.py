"""Runs a file, and has it repaired if it fails or holds an error. For `fix` and `translate`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from ssev_dbt.context.build import build_context
from ssev_dbt.context.selection import without_downstream
from ssev_dbt.core.answer import Answer, Usage
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import (
    DbtParseFailed,
    ModelError,
    NotReadOnly,
    OverBudget,
    QueryError,
    ReadsOutsideProject,
    SetupError,
    TimedOut,
    UnknownTable,
)
from ssev_dbt.edit.change import Change, ChangeCandidate
from ssev_dbt.edit.file_runner import FileRunner
from ssev_dbt.edit.table_names import misnamed, named_tables
from ssev_dbt.edit.writer import Task, vote_on_changes
from ssev_dbt.generate.answer import build_answer
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.select_answer import Selection
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.macro_calls import ProjectMacros
from ssev_dbt.project.sql_file import SqlFile, catalog_with_text, render_text
from ssev_dbt.sql.hooks import made_by_a_hook
from ssev_dbt.sql.jinja import Rendering, as_incremental, is_incremental, tags
from ssev_dbt.sql.names import unknown_tables
from ssev_dbt.sql.tokens import code_tokens

_REQUEST = (
    "What does this query's author mean it to return? Change only what is at fault. Keep its "
    "columns and their names, its filters, its layout, and each ref() and source() that is right."
)
_BY_HAND = "Make the change by hand, from the query that worked."
_LEFT_ALONE = "So it can't be run here as dbt runs it, and is not rewritten. Try `dbt build`."
_COLUMNS_CHANGED = "The repair changes the columns. Fix it by hand."
_ERROR_REMAINS = "No repair was free of errors. Fix it by hand."
_DUPLICATE_KEYS = "Look for duplicate keys upstream."


@dataclass
class FileRepair:
    status: Literal["fine", "doubtful", "fixed", "split", "failed", "unrun"] = "failed"
    text: str | None = None  # the file's new text
    error: str = ""  # how it failed at first
    reason: str = ""  # why it is not fixed
    working: Candidate | None = None  # the query that runs, as it was or as repaired
    vote: Answer | None = None  # None where no model was asked
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class _Run:
    """One form of a file, run and checked. An incremental model has two forms."""

    job: Job  # limited to the tables that this form may read
    incremental: bool
    candidate: Candidate
    error: str  # a failure, a table name that the warehouse lacks, or a confirmed error


class FileRepairer:
    def __init__(self, workspace: Workspace, file: SqlFile, flags: Mapping[str, Any]) -> None:
        self._workspace, self._file, self._flags = workspace, file, flags
        self._renderings: dict[str, Rendering] = {}
        self.parse_error: SetupError | None = None
        self.stand_in: Catalog | None = None  # used when dbt can't parse the project
        if file.project:
            workspace.settings(flags)
            workspace.progress.stage("Reading the project")
            try:
                file.project.catalog(workspace.progress, workspace.offline)
            except DbtParseFailed as error:
                if not file.kind:
                    raise
                self.parse_error, self.stand_in = error, catalog_with_text(file, "select 1")

    def repair(self, text: str, is_jinja: bool, masked: bool, original: str = "") -> FileRepair:
        """Run `text`, and repair it if need be. Raises QueryError if dbt can't render it.

        For a port, `original` shows a model the SQL that it came from. A port must match that even
        where it is wrong, so its findings are reported and not repaired.
        """
        with self._workspace.job(self._flags, bare=self.stand_in) as job:
            runs, warnings = self._run_forms(job, text, is_jinja, bool(original))
            if runs[-1].error:
                result = self._repaired(job, runs[-1], text, is_jinja, masked, original)
            else:
                result = _left_as_it_is(runs, bool(original))
            if result.text and self._forms(text)[1:]:  # the repair was run in one form only
                after = self._run_forms(job, result.text, is_jinja, bool(original))[0][-1]
                if after.error and after.incremental:
                    warnings.append(f"Its incremental form fails, so run this again: {after.error}")
                elif after.error:
                    reason = f"The repair breaks its full refresh: {after.error}"
                    result = replace(result, status="failed", text=None, reason=reason)
            return replace(result, warnings=warnings + result.warnings, usage=job.log.usage())

    def _forms(self, text: str) -> tuple[bool, ...]:
        return (False, True) if self._file.kind == "model" and is_incremental(text) else (False,)

    def _run_forms(
        self, job: Job, text: str, is_jinja: bool, is_port: bool
    ) -> tuple[list[_Run], list[str]]:
        """Run the forms in turn, up to the first with an error. Also returns warnings."""
        runs, warnings = [], []
        for incremental in self._forms(text):
            if (limited := self._limit_tables(job, incremental)) is None:
                warnings.append("It is not built, so its incremental form was not run.")
                continue
            executor = limited.executor
            ran = executor.check(executor.run(self._render(text, is_jinja, incremental).sql))
            error = ran.error
            # The guard resolves short table names. dbt would send them as written, and fail.
            if ran.works and ran.query and (names := misnamed(ran.query, executor.catalog)):
                error = f"The warehouse has no table by the name {names[0]}."
                if is_port and not self._dbt_setup(job.catalog, text, ran.text or ""):
                    warnings.append(f"{error} It ran with the project's relation in its place.")
                    error = ""
            if not is_port:
                error = error or " ".join(ran.confirmed_errors)
                ran = ran if error else executor.check_distrusting_keys(ran)
            runs.append(_Run(limited, incremental, ran, error))
            if error:
                break
        return runs, warnings

    def _repaired(
        self, job: Job, run: _Run, text: str, is_jinja: bool, masked: bool, original: str
    ) -> FileRepair:
        """Try the autofixes, and then the language models. `job` sees the whole project."""
        failed, left = run.candidate, FileRepair(error=run.error)
        if setup := self._dbt_setup(job.catalog, text, failed.text or ""):
            reason = f"{setup} {_LEFT_ALONE}"
            return replace(
                left, status="failed" if failed.confirmed_errors else "unrun", reason=reason
            )
        if not failed.works and _may_be_right(failed, job.catalog, bool(original)):
            return replace(left, status="unrun")

        render = partial(self._render, is_jinja=is_jinja, incremental=run.incremental)
        runner = FileRunner(run.job.executor, self._file, text, render, is_jinja, self._macros)
        best: Candidate | None = runner.run(Change())
        assert best
        if not best.works or (best.confirmed_errors and not original):
            failed = best if best.works else replace(failed, error=run.error)
            try:
                best, left.vote = _vote(run.job, runner, failed, masked, original)
            except ModelError as error:
                if not (failed.works or runner.by_hand):
                    message = f"{self._file.name} fails: {run.error}\nA repair needs a model."
                    raise ModelError(f"{message} {error.message}", error.hint) from error
                best, left.reason = None, f"A repair needs a model. {error}"
        if vote := left.vote:
            left.warnings, left.reason = list(vote.warnings), vote.reason
            if vote.status == "split":
                return replace(left, status="split")
        if not best:
            working, why = runner.by_hand or (None, "")
            return replace(
                left, working=working, reason=f"{why} {_BY_HAND}" if why else left.reason
            )
        # Other models may read the columns of a query that ran.
        if failed.works and not _same_names(best.columns, failed.columns):
            return replace(left, reason=_COLUMNS_CHANGED)
        if not original:
            best = run.job.executor.check_distrusting_keys(best)
        found = dict.fromkeys((*left.warnings, *(finding.message for finding in best.findings)))
        left.warnings = [message for message in found if message not in run.error]
        if not isinstance(best, ChangeCandidate) or (best.confirmed_errors and not original):
            return replace(left, reason=_ERROR_REMAINS if vote else _DUPLICATE_KEYS)
        new_text = best.change.texts[self._file.name]
        return replace(left, status="fixed", text=new_text, working=best, reason="")

    def _render(self, text: str, is_jinja: bool, incremental: bool) -> Rendering:
        text = as_incremental(text) if incremental else text
        if text not in self._renderings:
            self._workspace.progress.stage("Rendering the file")
            try:
                self._renderings[text] = render_text(self._file, text, is_jinja)
            except SetupError as error:
                raise QueryError(error.message, error.hint) from error
        return self._renderings[text]

    def _macros(self) -> ProjectMacros:
        """None is known to be safe while dbt can't parse the project."""
        project = None if self.parse_error else self._file.project
        return ProjectMacros.of(project) if project else ProjectMacros()

    def _limit_tables(self, job: Job, incremental: bool) -> Job | None:
        """Hide the model's descendants, and the model itself unless `incremental`.

        None if the incremental form needs the model's table, and that is not built.
        """
        if self._file.kind != "model":
            return job
        own = self._own_table(job.catalog)
        if own and incremental and own not in job.catalog.tables:
            return None
        return job.limited_to(without_downstream(job.catalog, own, incremental)) if own else job

    def _own_table(self, catalog: Catalog) -> Table | None:
        place = self._file.name, self._file.project and self._file.project.name
        return next((t for t in catalog.by_id.values() if (t.path, t.package) == place), None)

    def _dbt_setup(self, catalog: Catalog, text: str, sql: str) -> str:
        """A sentence on what dbt sets up for this SQL and we can't, or ""."""
        own = self._own_table(catalog) if self._file.kind == "model" else None
        jinja = " ".join(tag.text for tag in tags(text) if not tag.text.startswith("{#"))
        setup = own.setup if own else ""
        # The manifest misses a header set at run time, and everything in a file it can't parse.
        if not setup and self._file.kind == "model":
            if "sql_header" in jinja:
                setup = "sql_header"
            elif (self.parse_error or not own) and re.search("pre[-_]hook", jinja):
                setup = "pre-hook"
        if setup:
            return f"Its SQL may rest on its {setup}, which only dbt runs."
        if name := made_by_a_hook(sql, catalog):
            return f"Its SQL uses {name}, which a hook of the project may make."
        # Such as `this`, or a table where dbt builds it, while ref() reads it from elsewhere.
        for parts in unknown_tables(sql, catalog) if catalog.overrides else ():
            if parts[1:]:
                return f"It reads {'.'.join(parts)}, where the project's own ref() doesn't lead."
        return ""


def _left_as_it_is(runs: Sequence[_Run], is_port: bool) -> FileRepair:
    doubts = list(dict.fromkeys(it.message for run in runs for it in run.candidate.findings))
    errors = [error for run in runs for error in run.candidate.confirmed_errors]
    if errors and not is_port:  # found only once its tested keys were probed
        return FileRepair(error=" ".join(dict.fromkeys(errors)), reason=_DUPLICATE_KEYS)
    return FileRepair("doubtful" if doubts else "fine", working=runs[-1].candidate, warnings=doubts)


def _may_be_right(failed: Candidate, catalog: Catalog, is_port: bool) -> bool:
    """If so, a language model could only change its meaning."""
    if isinstance(failed.failure, TimedOut | OverBudget | NotReadOnly | ReadsOutsideProject):
        return True
    if isinstance(failed.failure, UnknownTable) and is_port:
        return True
    unreadable = {out.table.id for out in catalog.left_out}
    return any(table.id in unreadable for table in named_tables(failed.text or "", catalog))


def _vote(
    job: Job, runner: FileRunner, failed: Candidate, masked: bool, original: str
) -> tuple[Candidate | None, Answer]:
    sql, catalog = runner.rendering.sql, job.catalog
    words = (token.text for token in code_tokens(sql, catalog.dialect) if token.kind != "string")
    readable = {table.id for table in catalog.tables}
    tables = [table.id for table in named_tables(sql, catalog) if table.id in readable]
    context = build_context(job.sources, " ".join(dict.fromkeys(words))[:2000], tables)
    rendered = sql if runner.shows_jinja else ""
    task = Task("fix_system", runner.shows_jinja, (), failed, rendered, original)
    outcome = vote_on_changes(job, replace(context, question=_REQUEST), runner, task)
    return outcome.winner, build_answer(job, Selection.of(outcome), masked)


def _same_names(new: Sequence[str], old: Sequence[str]) -> bool:
    """A column with no alias is named for its expression, which a repair may change."""
    return len(new) == len(old) and all(
        after.lower() == before.lower() or not before.isidentifier()
        for after, before in zip(new, old, strict=True)
    )
