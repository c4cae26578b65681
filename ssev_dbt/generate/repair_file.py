"""Runs a file's SQL and repairs it if it fails, leaving its Jinja alone. For fix and translate."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ssev_dbt.context.selection import without_downstream
from ssev_dbt.core.answer import Answer, Usage
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import DbtParseFailed, ModelError, QueryError, SetupError
from ssev_dbt.generate.answer import build_answer
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor, execute_candidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.repair_query import is_repairable, redact_literals, repair_query
from ssev_dbt.generate.select_answer import Selection
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.sql_file import SqlFile, catalog_with_text, render_text
from ssev_dbt.repair.file_edits import edits_to, misnamed
from ssev_dbt.sql.edits import Edit, apply
from ssev_dbt.sql.hooks import made_by_a_hook
from ssev_dbt.sql.jinja import Rendering, live_jinja, tags
from ssev_dbt.sql.names import unknown_tables
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.tokens import as_template, code_tokens

_INCREMENTAL = re.compile(r"\bis_incremental\(\s*\)")
_BY_HAND = "Make the change by hand, from the query that worked."
_LEFT_ALONE = "So it can't be run here as dbt runs it, and is not rewritten. Try `dbt build`."
_COLUMNS_CHANGED = "The repair changes the columns. Fix it by hand."
_ERROR_REMAINS = "No repair was free of errors. Fix it by hand."

_Status = Literal["fine", "doubtful", "fixed", "split", "failed", "unrun"]
_Problem = Literal["needs_dbt", "fails", "confirmed_error", "wrong_table_name"]


@dataclass
class FileRepair:
    status: _Status = "failed"
    text: str | None = None  # the file's new text
    error: str = ""  # how it failed at first
    reason: str = ""  # why it is not fixed
    working: Candidate | None = None  # the query that runs, as it was or as repaired
    vote: Answer | None = None  # None where no model was asked
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class _Form:
    """One rendering of a file. An incremental model has two: full refresh, and incremental."""

    rendering: Rendering
    incremental: bool


@dataclass(frozen=True)
class _FormRun:
    """What happened when one form was run and checked."""

    job: Job  # limited to the tables that this form may read
    form: _Form
    candidate: Candidate
    problem: _Problem | None = None
    error: str = ""
    dbt_setup: str = ""  # a sentence on any hook or header that the SQL may depend on


class FileRepairer:
    def __init__(self, workspace: Workspace, file: SqlFile, flags: Mapping[str, Any]) -> None:
        self._workspace, self._file, self._flags = workspace, file, flags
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

    def repair(self, text: str, is_jinja: bool, masked: bool, ported_from: str = "") -> FileRepair:
        """Run `text`, and repair it if need be. Raises QueryError if dbt can't render it.

        For a translation, `ported_from` shows the model the original. A translation must match
        its original even where that is wrong, so findings are reported and not repaired.
        """
        forms = [_Form(self._render(text, is_jinja, False), False)]
        if self._file.kind == "model" and is_incremental(text):
            forms.append(_Form(self._render(text, is_jinja, True), True))

        edits = None
        with self._workspace.job(self._flags, bare=self.stand_in) as job:
            runs, warnings = self._run_forms(job, text, forms, ported_from)
            run = runs[-1]
            result = self._find_working_query(job.executor, run, masked, ported_from)
            result = replace(result, warnings=warnings + result.warnings)
            if not ported_from:
                result = _reject_remaining_errors(run.job.executor, result)
            if result.error and result.working and result.working.query:
                edits, reason = _edits_outside_jinja(
                    run.job.executor, run.form.rendering, result.working.query, is_jinja
                )
                result = replace(result, reason=reason)
            result = replace(result, usage=job.log.usage())

        if not result.error:
            doubts = dict.fromkeys(f.message for run in runs for f in run.candidate.findings)
            status: _Status = "doubtful" if doubts else "fine"
            return replace(result, status=status, warnings=[*result.warnings, *doubts])
        if result.working and not result.vote:  # a vote's warnings already hold its findings
            findings = [finding.message for finding in result.working.findings]
            result = replace(result, warnings=result.warnings + findings)
        if edits is None:
            return result
        new_text, reason = self._edit_file(text, run.form, edits, is_jinja, job.catalog.dialect)
        return replace(
            result, status="fixed" if new_text else "failed", text=new_text, reason=reason
        )

    def _run_forms(
        self, job: Job, text: str, forms: Sequence[_Form], ported_from: str
    ) -> tuple[list[_FormRun], list[str]]:
        """Run the forms in turn, up to the first with a problem. Also returns warnings."""
        runs, warnings = [], []
        for form in forms:
            limited = self._limit_tables(job, form.incremental)
            if limited is None:
                warnings.append("It is not built, so its incremental form was not run.")
                continue
            limited = redact_literals(limited, form.rendering.sql, ported_from)
            dbt_setup = self._dbt_setup(job.catalog, text, form.rendering.sql)
            run = _run_form(limited, form, dbt_setup, is_port=bool(ported_from))
            if run.problem == "wrong_table_name" and ported_from:
                warnings.append(f"{run.error} It ran with the project's relation in its place.")
                run = replace(run, problem=None, error="")
            runs.append(run)
            if run.problem:
                break
        return runs, warnings

    def _find_working_query(
        self, executor: Executor, run: _FormRun, masked: bool, ported_from: str
    ) -> FileRepair:
        """Deal with the run's problem, if it has one. `executor` sees the whole project."""
        if run.problem in (None, "wrong_table_name"):  # the guard has already resolved the name
            return FileRepair(error=run.error, working=run.candidate)
        if run.dbt_setup:
            status: _Status = "unrun" if run.problem == "needs_dbt" else "failed"
            return FileRepair(status, error=run.error, reason=f"{run.dbt_setup} {_LEFT_ALONE}")
        if run.problem == "confirmed_error":
            result = _repair_confirmed_error(run.job, run.candidate, masked)
        elif is_repairable(executor, run.candidate, may_change_tables=not ported_from):
            result = self._repair_failure(run.job, run.candidate, masked, ported_from)
        else:
            result = FileRepair("unrun")
        return replace(result, error=run.error)

    def _repair_failure(
        self, job: Job, failed: Candidate, masked: bool, ported_from: str
    ) -> FileRepair:
        """Try the autofixes, and then the language models."""
        autofixed = execute_candidate(job.executor, "file", failed.text or "", "")
        if autofixed.works:
            if autofixed.confirmed_errors and not ported_from:
                return _repair_confirmed_error(job, autofixed, masked)
            return FileRepair(working=autofixed)
        try:
            return _repair_by_vote(job, failed, masked, ported_from)
        except ModelError as error:
            message = f"{self._file.name} fails: {failed.error}\nA repair needs a model."
            raise ModelError(f"{message} {error.message}", error.hint) from error

    def _edit_file(
        self, text: str, form: _Form, edits: list[Edit], is_jinja: bool, dialect: str
    ) -> tuple[str | None, str]:
        """Apply edits of the rendered SQL to the file's text. Returns it, or None and why not."""
        own_ref = re.compile(rf"""ref\([^)]*['"]{re.escape(self._file.path.stem)}['"]""")
        if self._file.kind == "model" and any(own_ref.search(edit.text) for edit in edits):
            return None, f"The repair would have the model ref() itself. {_BY_HAND}"
        file_edits = []
        for edit in edits:
            start = form.rendering.origin(edit.start, edit.end) or 0
            words = as_template(edit.text, dialect) if is_jinja else edit.text
            file_edits.append(Edit(start, start + edit.end - edit.start, words))
        new_text = apply(text, file_edits)
        # dbt must not render the new text until we know that the repair added no Jinja.
        if not is_jinja or live_jinja(new_text) == live_jinja(text):
            rendered = self._render(new_text, is_jinja, form.incremental)
            if _renders_to(rendered, apply(form.rendering.sql, edits), dialect):
                return new_text, ""
        return None, f"With the repair in it, the file renders to another query. {_BY_HAND}"

    def _render(self, text: str, is_jinja: bool, incremental: bool) -> Rendering:
        text = as_incremental(text) if incremental else text
        self._workspace.progress.stage("Rendering the file")
        try:
            return render_text(self._file, text, is_jinja)
        except SetupError as error:
            raise QueryError(error.message, error.hint) from error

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


def _run_form(job: Job, form: _Form, dbt_setup: str, is_port: bool) -> _FormRun:
    executor = job.executor
    candidate = executor.run(form.rendering.sql, "file")
    error = candidate.error or _wrong_table_name(candidate, executor.catalog)
    if error and dbt_setup:
        return _FormRun(job, form, candidate, "needs_dbt", error, dbt_setup)
    if not candidate.works:
        return _FormRun(job, form, candidate, "fails", error)
    candidate = executor.check(candidate)
    if not is_port:
        if errors := candidate.confirmed_errors:
            return _FormRun(job, form, candidate, "confirmed_error", " ".join(errors), dbt_setup)
        candidate = executor.check_distrusting_keys(candidate)
    return _FormRun(job, form, candidate, "wrong_table_name" if error else None, error)


def _wrong_table_name(candidate: Candidate, catalog: Catalog) -> str:
    """The guard resolves short table names. dbt would send them as written, and fail."""
    names = misnamed(candidate.query, catalog) if candidate.query else []
    return f"The warehouse has no table by the name {names[0]}." if names else ""


def _repair_by_vote(job: Job, draft: Candidate, masked: bool, background: str = "") -> FileRepair:
    outcome = repair_query(job, draft, background)
    vote = build_answer(job, Selection.of(outcome), masked)
    if vote.status in ("answered", "low"):
        return FileRepair(working=outcome.winner, vote=vote, warnings=list(vote.warnings))
    status: _Status = "split" if vote.status == "split" else "failed"
    return FileRepair(status, reason=vote.reason, vote=vote, warnings=list(vote.warnings))


def _repair_confirmed_error(job: Job, flawed: Candidate, masked: bool) -> FileRepair:
    """The query runs, so other models may read its columns, and the repair must keep them."""
    try:
        result = _repair_by_vote(job, flawed, masked)
    except ModelError as error:
        return FileRepair(reason=f"A repair needs a model. {error}")
    if result.working and not _same_names(result.working.columns, flawed.columns):
        return replace(result, working=None, reason=_COLUMNS_CHANGED)
    return result


def _reject_remaining_errors(executor: Executor, result: FileRepair) -> FileRepair:
    """Drop the working query if it still has an error once tested keys are probed too."""
    working = result.working
    if working and result.error:  # a query with no problem has been through this check
        working = executor.check_distrusting_keys(working)
    if not (working and working.confirmed_errors):
        return result
    error = result.error or " ".join(working.confirmed_errors)
    messages = dict.fromkeys((*result.warnings, *working.confirmed_errors))
    return replace(
        result,
        working=None,
        error=error,
        reason=_ERROR_REMAINS if result.vote else "Look for duplicate keys upstream.",
        warnings=[message for message in messages if message not in error],
    )


def _edits_outside_jinja(
    executor: Executor, old: Rendering, query: Query, is_jinja: bool
) -> tuple[list[Edit] | None, str]:
    """Edits that turn `old` into `query` and touch nothing Jinja wrote, or None and why not."""
    all_edits = edits_to(old, query, executor.catalog, with_refs=is_jinja)
    outside = [edit for edit in all_edits if old.origin(edit.start, edit.end) is not None]
    # Adding or dropping the keyword AS is rarely needed, so try without those edits first.
    fewer = [e for e in outside if (old.sql[e.start : e.end] + e.text).strip().lower() != "as"]
    for edits in (fewer, outside):
        edited = executor.run(apply(old.sql, edits), "file")
        if edited.works and edited.query and edited.query.canonical == query.canonical:
            return edits, ""
    if inside := [edit for edit in all_edits if edit not in outside]:
        near = " ".join(old.sql[max(0, inside[0].start - 20) : inside[0].end + 20].split())
        return None, f"The repair changes SQL that Jinja wrote, near `{near[:120]}`. {_BY_HAND}"
    return None, f"The repair can't be carried into the file's own text. {_BY_HAND}"


def _same_names(new: Sequence[str], old: Sequence[str]) -> bool:
    """A column with no alias is named for its expression, which a repair may change."""
    return len(new) == len(old) and all(
        after.lower() == before.lower() or not before.isidentifier()
        for after, before in zip(new, old, strict=True)
    )


def is_incremental(text: str) -> bool:
    return any(_INCREMENTAL.search(tag.text) for tag in tags(text) if tag.word)


def as_incremental(text: str) -> str:
    """dbt renders a full refresh for us. The padding keeps every offset the same."""
    return _INCREMENTAL.sub(lambda call: "true".ljust(len(call[0])), text)


def _renders_to(new: Rendering, sql: str, dialect: str) -> bool:
    """A string that Jinja wrote may differ: it can hold the time of the run."""
    actual, wanted = code_tokens(new.sql, dialect), code_tokens(sql, dialect)
    return len(actual) == len(wanted) and all(
        a.text == b.text or (a.kind == b.kind == "string" and new.origin(a.start, a.end) is None)
        for a, b in zip(actual, wanted, strict=True)
    )
