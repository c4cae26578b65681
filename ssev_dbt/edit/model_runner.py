"""Has dbt compile changed models, and runs and checks them, with nothing written or built."""

import dataclasses
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ssev_dbt.core.cache import digest
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.compilation import Scope
from ssev_dbt.core.errors import QueryError, Refused, SetupError, SsevError
from ssev_dbt.core.findings import Finding, Kind, unchecked
from ssev_dbt.core.wording import counted
from ssev_dbt.edit.change import Change, ChangeCandidate, admitted_text
from ssev_dbt.edit.files import ModelFile
from ssev_dbt.edit.table_names import misnamed
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.project.compiled import path_selector
from ssev_dbt.project.compiled_project import CompiledProject, compile_project
from ssev_dbt.project.macro_calls import ProjectMacros
from ssev_dbt.project.partial import literal_refs
from ssev_dbt.project.project import Project
from ssev_dbt.project.runner import UnguardedDbt
from ssev_dbt.review.comparison import descendants
from ssev_dbt.review.findings import check_model
from ssev_dbt.review.report import ModelFinding
from ssev_dbt.review.version import Version, open_version
from ssev_dbt.sql.jinja import as_incremental, is_incremental
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

_BETWEEN = "\ufdd3"  # Unicode keeps it for a program's own use

Texts = frozenset[tuple[str, str]]  # new text, by path
AS_IT_IS: Texts = frozenset()


class ModelRunner:
    """A `ChangeRunner`. A candidate's findings are only those that its change brings."""

    def __init__(
        self,
        project: Project,
        job: Job,
        models: Sequence[ModelFile],
        tests: Sequence[str],
        restyle: bool,
    ) -> None:
        """The first of `models` is the one to edit. `tests` are ids of those that it must pass."""
        assert job.executor.session
        self._project, self._job, self._session = project, job, job.executor.session
        self._model, self._by_path = models[0], {model.file.name: model for model in models}
        self.files = {model.file.name: model.file.text for model in models}
        self.macros, self._restyle = ProjectMacros.of(project), restyle
        self._tests, self._scope = tests, Scope(time.time())
        if tests:
            own = (self._model.file.name,)
            self._scope = replace(
                self._scope, with_descendants=True, changed_paths=own, with_tests=True
            )
        self._compiled: dict[Texts, CompiledProject | SsevError] = {}
        self._candidates: dict[Texts, ChangeCandidate] = {}
        self._versions: dict[tuple[Texts, bool], Version] = {}
        self._known: dict[str, list[ModelFinding]] = {}

    def admit(self, change: Change) -> Change:
        old, catalog = self.files, self._job.catalog
        texts = {
            path: admitted_text(old[path], text, catalog, self.macros, self._restyle)
            for path, text in change.texts.items()
        }
        if not (texts := {path: text for path, text in texts.items() if text != old[path]}):
            raise Refused("It changes nothing.", "Make the change, or say why none is needed.")
        return replace(change, texts=texts)

    def compile(self, changes: Iterable[Change]) -> None:
        """In one dbt process. Only if one of them does not compile does each get its own."""
        wanted = [AS_IT_IS, *(frozenset(change.texts.items()) for change in changes)]
        wanted += filter(None, map(self._incremental_form, list(wanted)))
        if waiting := [texts for texts in dict.fromkeys(wanted) if texts not in self._compiled]:
            self._job.log.progress.stage("Compiling")
            self._compile_together(waiting)

    def run(self, change: Change) -> ChangeCandidate:
        texts = frozenset(change.texts.items())
        if texts not in self._candidates:
            self.compile([change])
            try:
                self._candidates[texts] = self._run(texts)
            except (QueryError, SetupError) as error:
                failure = error if isinstance(error, QueryError) else None
                self._candidates[texts] = ChangeCandidate("", failure=failure, error=str(error))
        return dataclasses.replace(self._candidates[texts], change=change)

    def executor(self, version: Version, node_id: str) -> Executor:
        checker = version.checker(node_id, self._session)
        return Executor(version.guard, version.privacy_for(node_id), checker, self._session)

    def was_empty(self) -> bool:
        try:
            return not self._session.count(self.version(AS_IT_IS).query(self._model.id))
        except (QueryError, SetupError):
            return False

    def old_columns(self, node_id: str) -> list[str] | None:
        """None if the model did not run before the change."""
        try:
            return [c.name for c in self._session.describe(self.version(AS_IT_IS).query(node_id))]
        except (QueryError, SetupError):
            return None

    def new_findings(self, node_id: str, found: Sequence[ModelFinding]) -> list[ModelFinding]:
        """Those that it did not have. A new alias makes a new subject, so kinds are counted too."""
        if found and node_id not in self._known:
            try:
                self._known[node_id] = _checked(self.version(AS_IT_IS), node_id, self._session)[0]
            except (QueryError, SetupError):
                self._known[node_id] = []
        known = self._known.get(node_id, [])
        more = Counter((f.kind, f.level) for f in found) - Counter((f.kind, f.level) for f in known)
        subjects = {(f.kind, f.level, f.subject) for f in known}
        return [
            f
            for f in found
            if more[f.kind, f.level] and (f.kind, f.level, f.subject) not in subjects
        ]

    def failing_tests(self, texts: Texts) -> list[Finding]:
        if not self._tests:
            return []
        self.compile([Change(dict(texts))])
        failing = []
        for test_id in self._tests:
            name = test_id.split(".")[2]
            try:
                version = self.version(texts, inline_itself=True)
                rows = self._session.count(version.query(test_id))
                outcome = rows and f"still fails on {counted(rows, 'row')}"
            except (QueryError, SetupError):  # its message may quote data
                outcome = "does not run"
            if outcome:
                message = f"The test {name} {outcome}."
                failing.append(Finding(Kind("test"), message, subject=name, level="error"))
        return failing

    def _run(self, texts: Texts) -> ChangeCandidate:
        version, findings = self.version(texts), list[Finding]()
        edited = [self._by_path[path] for path, _ in sorted(texts)]
        for model in (*(it for it in edited if it is not self._model), self._model):
            version.query(model.id)  # raises why it did not compile, or was refused
            ran = self.executor(version, model.id).run(str(version.sql[model.id]))
            if not (ran.query and ran.works):
                error = ran.error if model is self._model else f"In {model.file.name}: {ran.error}"
                return ChangeCandidate("", query=ran.query, failure=ran.failure, error=error)
            self._require_refs(model, ran.query, dict(texts).get(model.file.name, ""), version)
            found, gaps = _checked(version, model.id, self._session)
            columns = {name.lower() for name in ran.columns}
            # A key that was renamed is renamed in the YAML too, before the review sees it.
            found = [
                f for f in found if f.kind != "grain" or {*f.subject.lower().split(", ")} <= columns
            ]
            findings += [*map(_finding, self.new_findings(model.id, found)), *map(unchecked, gaps)]
        findings += self.failing_tests(texts)
        if (error := self._incremental_error(texts)) and not self._incremental_error(AS_IT_IS):
            raise Refused(f"Its incremental form fails: {error}")
        return ChangeCandidate("", None, ran.query, ran.result, ran.columns, findings=(*findings,))

    def _require_refs(self, model: ModelFile, query: Query, text: str, version: Version) -> None:
        """The guard finds a table by any name. dbt needs a ref(), and some tables are excluded."""
        try:
            old = self.version(AS_IT_IS).query(model.id)
        except (QueryError, SetupError):
            old = None
        known = {model.id, *model.parents, *(table.id for table in (old.tables if old else ()))}
        refs, catalog = set(literal_refs(text)), version.guard.catalog
        bare = [t.name for t in query.tables if t.id not in known and refs.isdisjoint(t.refs)]
        bare += set(misnamed(query, catalog)) - set(misnamed(old, catalog) if old else ())
        if bare:
            raise Refused(f"It names {bare[0]} directly.", "Write a ref() or a source() for it.")

    def _incremental_form(self, texts: Texts) -> Texts | None:
        file = self._model.file
        text = dict(texts).get(file.name, file.text)
        if not is_incremental(text):
            return None
        return frozenset((dict(texts) | {file.name: as_incremental(text)}).items())

    def _incremental_error(self, texts: Texts) -> str:
        if not (form := self._incremental_form(texts)):
            return ""
        try:
            version = self.version(form)
            version.query(self._model.id)
        except (QueryError, SetupError) as error:
            return str(error)
        return self.executor(version, self._model.id).run(str(version.sql[self._model.id])).error

    def version(self, texts: Texts, inline_itself: bool = False) -> Version:
        """Unless the model itself is inlined, `this` is its table."""
        if (texts, inline_itself) not in self._versions:
            if isinstance(compiled := self._compiled[texts], SsevError):
                raise compiled
            upstream = {self._by_path[path].id for path, _ in texts} - {self._model.id}
            changed = upstream | (descendants(compiled, upstream) - {self._model.id})
            changed |= {self._model.id} if inline_itself else set()
            settings, production = self._job.settings, self._project.production()
            opened = open_version(compiled, changed, self._session, settings, production)
            self._versions[texts, inline_itself] = opened
        return self._versions[texts, inline_itself]

    def _compile_together(self, batch: list[Texts]) -> None:
        """Each file holds all its versions in turn, so each has the real name and config."""
        models = {self._by_path[path].id: self._by_path[path] for it in batch for path, _ in it}
        codes = {
            id_: [dict(texts).get(model.file.name, model.file.text) for texts in batch]
            for id_, model in models.items()
        }
        files = {models[id_].file.path: _in_turn(texts) for id_, texts in codes.items()}
        selector = path_selector(self._model.file.name)
        try:
            with TemporaryDirectory(prefix="ssev-") as folder:
                scratch = self._project.writing_to(Path(folder))
                compiled = compile_project(scratch, files, [selector], self._scope, False)
        except UnguardedDbt:
            raise
        except SetupError as error:
            if len(batch) == 1:
                self._compiled[batch[0]] = error
                return
        else:
            parts = {id_: str(compiled.sql.get(id_, "")).split(_BETWEEN) for id_ in codes}
            if len(batch) == 1:
                self._compiled[batch[0]] = compiled
                return
            if all(len(sql) == len(batch) for sql in parts.values()):
                for at, texts in enumerate(batch):
                    own = {id_: (codes[id_][at], parts[id_][at]) for id_ in codes}
                    self._compiled[texts] = _with_code(compiled, own)
                return
        for texts in batch:
            self._compile_together([texts])


def _in_turn(texts: list[str]) -> str:
    scoped = (f"{{% with %}}{text}\n{{% endwith %}}" for text in texts)
    return _BETWEEN.join(scoped) if texts[1:] else texts[0]


def _with_code(compiled: CompiledProject, own: Mapping[str, tuple[str, str]]) -> CompiledProject:
    """`own` has each model's text, which lineage is read from, and its compiled SQL."""

    def table(old: Table) -> Table:
        return replace(old, code=own[old.id][0]) if old.id in own else old

    catalog = replace(
        compiled.catalog,
        tables=tuple(map(table, compiled.catalog.tables)),
        left_out=tuple(replace(out, table=table(out.table)) for out in compiled.catalog.left_out),
        stamp=digest(compiled.catalog.stamp, own),
    )
    nodes = {id_: replace(compiled.nodes[id_], raw_code=code) for id_, (code, _) in own.items()}
    sql = {id_: sql for id_, (_, sql) in own.items()}
    return dataclasses.replace(
        compiled, catalog=catalog, nodes=compiled.nodes | nodes, sql={**compiled.sql, **sql}
    )


def _checked(
    version: Version, node_id: str, session: Session
) -> tuple[list[ModelFinding], list[str]]:
    """Its findings, and what was not checked."""
    source = version.compiled.nodes[node_id].raw_code or ""
    found = list(check_model(version, node_id, version.query(node_id), source, session))
    gaps = [each for each in found if isinstance(each, str)]
    return [each for each in found if not isinstance(each, str)], gaps


def _finding(found: ModelFinding) -> Finding:
    """A doubt is for the user. A generator that obeyed it would change more than was asked."""
    return Finding(
        Kind(found.kind),
        found.message,
        found.hint,
        found.subject,
        level=found.level,
        repairable=found.level == "error",
        figures=found.figures,
    )
