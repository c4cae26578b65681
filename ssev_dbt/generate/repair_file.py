"""Running a file's text and, if it fails, repairing it outside its Jinja. For fix and translate."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ssev_dbt.context.selection import without_downstream
from ssev_dbt.core.answer import Answer, Usage
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import DbtParseFailed, ModelError, QueryError, SetupError
from ssev_dbt.generate.answer import build_answer
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor, execute_candidate
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.repair_query import is_repairable, redact_literals, repair
from ssev_dbt.generate.select_answer import Selection
from ssev_dbt.generate.vote import Outcome
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.sql_file import SqlFile, catalog_with_text, render_text
from ssev_dbt.repair.file_edits import edits_to, misnamed
from ssev_dbt.sql.edits import Edit, apply
from ssev_dbt.sql.hooks import made_by_a_hook
from ssev_dbt.sql.jinja import Rendering, live_jinja, tags
from ssev_dbt.sql.names import unknown_tables
from ssev_dbt.sql.tokens import as_template, code_tokens

_INCREMENTAL = re.compile(r"\bis_incremental\(\s*\)")
_BY_HAND = "Make the change by hand, from the query that worked."
_LEFT_ALONE = "So it can't be run here as dbt runs it, and is not rewritten. Try `dbt build`."
_ERROR_REMAINS = "No repair was free of errors. Mend it by hand."


@dataclass
class FileRepair:
    status: Literal["fine", "doubtful", "fixed", "split", "failed", "unrun"] = "failed"
    text: str | None = None  # the file's new text
    error: str = ""  # how it failed at first
    reason: str = ""  # why it is not fixed
    working: Candidate | None = None
    vote: Answer | None = None  # None where no model was asked
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


class FileRepairer:
    def __init__(self, workspace: Workspace, file: SqlFile, flags: Mapping[str, Any]) -> None:
        self._workspace, self._file, self._flags = workspace, file, flags
        self.parse_error: SetupError | None = None
        self.stand_in: Catalog | None = None  # where dbt can't parse the project as it is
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
        """`ported_from` tells of a port's original. Raises QueryError if dbt can't render."""
        done = FileRepair()
        doubts: list[str] = []
        forms = [False, True] if self._file.kind == "model" and _is_incremental(text) else [False]
        renderings = [self._render(text, is_jinja, incremental) for incremental in forms]
        with self._workspace.job(self._flags, bare=self.stand_in) as whole:
            for incremental, old in zip(forms, renderings, strict=True):
                if (confined := self._confined(whole, incremental)) is None:
                    done.warnings.append("It is not built, so its incremental form was not run.")
                    continue
                job = redact_literals(confined, old.sql, ported_from)
                first = job.executor.run(old.sql, "file")
                if (setup := self._setup(whole, text, old.sql)) and (
                    fault := _fault(job.executor, first)
                ):
                    done.status, done.working = "unrun", None
                    done.error, done.reason = fault, f"{setup} {_LEFT_ALONE}"
                    break
                if not first.works:
                    done.error, done.working = first.error, None
                    if is_repairable(whole.executor, first, may_change_tables=not ported_from):
                        self._repair(done, job, first, masked, ported_from)
                    else:
                        done.status = "unrun"
                    break
                done.working = job.executor.check(first)
                # A port is held to its original, errors and all.
                if done.working.confirmed_errors and not ported_from:
                    flawed, done.working = done.working, None
                    done.error = " ".join(flawed.confirmed_errors)
                    if setup:
                        done.reason = f"{setup} {_LEFT_ALONE}"
                    else:
                        self._repair_error(done, job, flawed, masked)
                    break
                if not ported_from:
                    done.working = job.executor.check_distrusting_keys(done.working)
                doubts += [finding.message for finding in done.working.findings]
                if fault := _fault(job.executor, first):
                    if not ported_from:
                        done.error = fault
                        break
                    done.warnings.append(
                        f"{fault} It ran with the project's relation in its place."
                    )
            if done.working and not ported_from:
                final = (
                    job.executor.check_distrusting_keys(done.working)
                    if done.error
                    else done.working
                )
                _refuse_errors(done, final)
            edits = self._edits(done, job, old, is_jinja) if done.error else None
            done.usage = job.log.usage()
        if not done.error:
            done.status = "doubtful" if doubts else "fine"
            done.warnings += dict.fromkeys(doubts)
        elif edits is not None:
            self._carry(done, text, old, edits, is_jinja, incremental, job.catalog.dialect)
        if done.error and done.working and not done.vote:
            done.warnings += [finding.message for finding in done.working.findings]
        return done

    def _render(self, text: str, is_jinja: bool, incremental: bool) -> Rendering:
        if incremental:  # dbt is asked for a full refresh. The spaces keep each position.
            text = _INCREMENTAL.sub(lambda call: "true".ljust(len(call[0])), text)
        self._workspace.progress.stage("Rendering the file")
        try:
            return render_text(self._file, text, is_jinja)
        except SetupError as error:
            raise QueryError(error.message, error.hint) from error

    def _confined(self, job: Job, incremental: bool) -> Job | None:
        """A model reads nothing that is built on it, and itself only in its incremental form."""
        if self._file.kind != "model":
            return job
        own = self._own(job.catalog)
        if own and incremental and own not in job.catalog.tables:
            return None
        return job.limited_to(without_downstream(job.catalog, own, incremental)) if own else job

    def _own(self, catalog: Catalog) -> Table | None:
        place = self._file.name, self._file.project and self._file.project.name
        return next((t for t in catalog.by_id.values() if (t.path, t.package) == place), None)

    def _setup(self, job: Job, text: str, sql: str) -> str:
        """What the SQL may rest on that dbt has and we lack, as a sentence."""
        own = self._own(job.catalog) if self._file.kind == "model" else None
        jinja = " ".join(tag.text for tag in tags(text) if not tag.text.startswith("{#"))
        setup = own.setup if own else ""
        # The manifest lacks a header that is set only in a run, and all of a file it couldn't read.
        if not setup and self._file.kind == "model":
            if "sql_header" in jinja:
                setup = "sql_header"
            elif (self.parse_error or not own) and re.search("pre[-_]hook", jinja):
                setup = "pre-hook"
        if setup:
            return f"Its SQL may rest on its {setup}, which only dbt runs."
        if name := made_by_a_hook(sql, job.catalog):
            return f"Its SQL uses {name}, which a hook of the project may make."
        # Such as `this`, or a table where dbt builds it, while ref() reads it from elsewhere.
        for parts in unknown_tables(sql, job.catalog) if job.catalog.overrides else ():
            if parts[1:]:
                return f"It reads {'.'.join(parts)}, where the project's own ref() doesn't lead."
        return ""

    def _repair(
        self, done: FileRepair, job: Job, first: Candidate, masked: bool, background: str
    ) -> None:
        sure = execute_candidate(job.executor, "file", first.text or "", "")
        if sure.works and (background or not sure.confirmed_errors):
            done.working = sure
        elif sure.works:
            self._repair_error(done, job, sure, masked)
        else:
            try:
                _take_vote(done, job, repair(job, first, background), masked)
            except ModelError as error:
                message = f"{self._file.name} fails: {first.error}\nA repair needs a model."
                raise ModelError(f"{message} {error.message}", error.hint) from error

    def _repair_error(self, done: FileRepair, job: Job, flawed: Candidate, masked: bool) -> None:
        """For a query that runs, so others may already read its columns."""
        try:
            _take_vote(done, job, repair(job, flawed), masked)
        except ModelError as error:
            done.reason = f"A repair needs a model. {error}"
        if done.working and not _same_names(done.working.columns, flawed.columns):
            done.working, done.reason = None, "The repair changes the columns. Mend it by hand."

    def _edits(
        self, done: FileRepair, job: Job, old: Rendering, is_jinja: bool
    ) -> list[Edit] | None:
        """Those that the file can take, once they are seen to give the query that won."""
        if not (done.working and (query := done.working.query)):
            return None
        every = edits_to(old, query, job.catalog, with_refs=is_jinja)
        own = [edit for edit in every if old.origin(edit.start, edit.end) is not None]
        needed = [e for e in own if (old.sql[e.start : e.end] + e.text).strip().lower() != "as"]
        for edits in (needed, own):
            made = job.executor.run(apply(old.sql, edits), "file")
            if made.works and made.query and made.query.canonical == query.canonical:
                return edits
        if inside := [edit for edit in every if edit not in own]:
            near = " ".join(old.sql[max(0, inside[0].start - 20) : inside[0].end + 20].split())
            done.reason = f"The repair changes SQL that Jinja wrote, near `{near[:120]}`."
        else:
            done.reason = "The repair can't be carried into the file's own text."
        done.reason += f" {_BY_HAND}"
        return None

    def _carry(
        self,
        done: FileRepair,
        text: str,
        old: Rendering,
        edits: list[Edit],
        is_jinja: bool,
        incremental: bool,
        dialect: str,
    ) -> None:
        placed = []
        for edit in edits:
            start = old.origin(edit.start, edit.end) or 0
            words = as_template(edit.text, dialect) if is_jinja else edit.text
            placed.append(Edit(start, start + edit.end - edit.start, words))
        new = apply(text, placed)
        own_ref = re.compile(rf"""ref\([^)]*['"]{re.escape(self._file.path.stem)}['"]""")
        if self._file.kind == "model" and any(own_ref.search(edit.text) for edit in edits):
            done.reason = f"The repair would have the model ref() itself. {_BY_HAND}"
        # dbt sees the new text only once it is known to hold no Jinja that the old did not.
        elif (is_jinja and live_jinja(new) != live_jinja(text)) or not _renders_to(
            self._render(new, is_jinja, incremental), apply(old.sql, edits), dialect
        ):
            done.reason = f"With the repair in it, the file renders to another query. {_BY_HAND}"
        else:
            done.status, done.text = "fixed", new


def _fault(executor: Executor, first: Candidate) -> str:
    """Why the warehouse would not take the SQL as it is written."""
    if first.works and first.query and (names := misnamed(first.query, executor.catalog)):
        return f"The warehouse has no table by the name {names[0]}."
    return first.error


def _take_vote(done: FileRepair, job: Job, outcome: Outcome, masked: bool) -> None:
    done.vote = build_answer(job, Selection.of(outcome), masked)
    done.warnings += done.vote.warnings
    if done.vote.status in ("answered", "low"):
        done.working = outcome.winner
        return
    done.reason = done.vote.reason
    if done.vote.status == "split":
        done.status = "split"


def _refuse_errors(done: FileRepair, final: Candidate) -> None:
    """An error that is found only now comes from a tested key that has broken."""
    if errors := final.confirmed_errors:
        done.reason = _ERROR_REMAINS if done.vote else "Look for duplicate keys upstream."
        done.error, done.working = done.error or " ".join(errors), None
        told = (message for message in (*done.warnings, *errors) if message not in done.error)
        done.warnings = list(dict.fromkeys(told))


def _same_names(new: Sequence[str], old: Sequence[str]) -> bool:
    """A column with no alias is named for its expression, which a repair may change."""
    return len(new) == len(old) and all(
        after.lower() == before.lower() or not before.isidentifier()
        for after, before in zip(new, old, strict=True)
    )


def _is_incremental(text: str) -> bool:
    return any(_INCREMENTAL.search(tag.text) for tag in tags(text) if tag.word)


def _renders_to(new: Rendering, sql: str, dialect: str) -> bool:
    """A string that Jinja wrote may differ: it can hold the time of the run."""
    made, wanted = code_tokens(new.sql, dialect), code_tokens(sql, dialect)
    return len(made) == len(wanted) and all(
        a.text == b.text or (a.kind == b.kind == "string" and new.origin(a.start, a.end) is None)
        for a, b in zip(made, wanted, strict=True)
    )
