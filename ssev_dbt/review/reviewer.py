"""Checks each model of a compiled project, and compares it with its base, parents first."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.errors import (
    QueryError,
    SetupError,
    UsageError,
)
from ssev_dbt.core.files import read_text
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.artifacts import Node
from ssev_dbt.project.compiled_project import CompiledProject
from ssev_dbt.project.project import Project
from ssev_dbt.review.accepted import without_accepted
from ssev_dbt.review.base import Files
from ssev_dbt.review.comparison import (
    changes_between,
    compare,
    dependents,
    descendants,
    failing_tests,
    inspected_changes,
    may_move,
    runs,
)
from ssev_dbt.review.findings import check_model, emptied, failure, needs_built
from ssev_dbt.review.keys import lost_key
from ssev_dbt.review.report import Change, ModelFinding, ModelReview, Outcome, Status
from ssev_dbt.review.semantic_models import lost_semantic_columns
from ssev_dbt.review.version import Version, open_version, parents_first
from ssev_dbt.warehouse.session import Session

_WORKERS = 4


@dataclass(frozen=True)
class Reviewer:
    workspace: Workspace
    project: Project
    settings: Settings
    session: Session
    edits: Files
    only_diffs: bool

    def selected(self, compiled: CompiledProject) -> list[ModelReview]:
        version, done = self._open(compiled, ()), count(1)
        chosen = sorted(compiled.selected, key=lambda node_id: compiled.nodes[node_id].path)

        def one(node_id: str) -> ModelReview:
            model = self._model(None, version, node_id, None, {})
            self.workspace.progress.stage("Reviewing", next(done), len(chosen))
            return model

        return parallel_map(one, chosen, _WORKERS)

    def changed(self, was: CompiledProject, now: CompiledProject, named: bool) -> list[ModelReview]:
        changes = changes_between(was, now)
        if not changes:
            return []
        old, new = parallel_map(lambda compiled: self._open(compiled, changes), (was, now))
        if named:
            chosen = now.selected & changes.keys()
            kept = chosen if self.only_diffs else chosen | descendants(now, chosen)
            changes = {
                node_id: "modified" if node_id in chosen and change == "downstream" else change
                for node_id, change in changes.items()
                if node_id in kept
            }
        removed = [node_id for node_id, change in changes.items() if change == "removed"]
        waiting = [*parents_first(now, changes.keys() - removed), *removed]
        done: dict[str, ModelReview] = {}
        while waiting:
            self.workspace.progress.stage("Comparing", len(changes) - len(waiting), len(changes))
            pending = set(waiting)
            ready = [i for i in waiting if i in removed or pending.isdisjoint(now.graph[i].parents)]
            waiting = [node_id for node_id in waiting if node_id not in ready]
            ready = [i for i in ready if changes[i] != "downstream" or may_move(old, new, i, done)]
            found = parallel_map(
                lambda i: self._model(old, new, i, changes[i], done), ready, _WORKERS
            )
            done.update(zip(ready, found, strict=True))
        return [
            model
            if model.change == "downstream"
            else replace(model, downstream=dependents(now, node_id, done))
            for node_id, model in done.items()
            if model.change != "downstream"
            or model.not_checked
            or not model.diff
            or model.diff.changed
        ]

    def _open(self, compiled: CompiledProject, changed: Collection[str]) -> Version:
        production = self.project.production()
        return open_version(compiled, changed, self.session, self.settings, production)

    def _model(
        self,
        old: Version | None,
        new: Version,
        node_id: str,
        change: Change | None,
        done: dict[str, ModelReview],
    ) -> ModelReview:
        version = old if old and change == "removed" else new
        node = version.compiled.nodes[node_id]
        path, source = self._source(node)
        parents = [done[id_] for id_ in version.compiled.graph[node_id].parents if id_ in done]
        if broken := next((parent for parent in parents if parent.breaks), None):
            gaps: tuple[str, ...] = (f"It reads {broken.name}, which does not run.",)
            return ModelReview(node.name, path, "skipped", (), None, gaps, change, breaks=True)
        outcomes: list[Outcome] = []
        diff, ran, breaks = None, False, False
        # Its own session, so that its rows are let go of when it is done.
        with self.session.apart() as session:
            try:
                if old:
                    diff, left_out = compare(old, new, node_id, session)
                    outcomes, ran = [*left_out], True
                if change not in ("downstream", "removed") and not self.only_diffs:
                    outcomes += check_model(new, node_id, new.query(node_id), source, session)
                    ran = True
                if old and diff and diff.changed and not self.only_diffs:
                    outcomes += failing_tests(old, new, node_id, _repeats_a_key(outcomes), session)
                    if change == "modified" and diff.rows_before and not diff.rows_after:
                        outcomes.append(emptied(node.name, diff.rows_before))
                    outcomes += lost_semantic_columns(new.compiled.catalog, node_id, diff)
                    # Rows that a parent repeats are reported there.
                    above = [finding for parent in parents for finding in parent.findings]
                    if change in ("modified", "downstream") and not _repeats_a_key(
                        [*above, *outcomes]
                    ):
                        outcomes = _with_lost_key(
                            lost_key(old, new, node_id, diff, source, session), outcomes
                        )
                if missed := version.misread_parents(node_id):
                    outcomes = [needs_built(missed)]
                elif (
                    old and change != "removed" and (seen := inspected_changes(new, node_id, done))
                ):
                    outcomes.append(
                        f"Its Jinja queries {', '.join(seen)} as built, not as changed."
                    )
            except (QueryError, SetupError) as error:
                outcome = failure(error, new, node_id, source)
                breaks = not isinstance(outcome, str)
                if breaks and old and change == "downstream" and not runs(old, node_id, session):
                    outcome, breaks = "It did not run before this change either.", False
                outcomes.append(outcome)
        gaps = tuple(dict.fromkeys(item for item in outcomes if isinstance(item, str)))
        findings = [item for item in outcomes if not isinstance(item, str)]
        findings.sort(key=lambda finding: (finding.level != "error", finding.line))
        status: Status = "reviewed" if not gaps else "partly" if ran else "skipped"
        model = ModelReview(
            node.name, path, status, tuple(findings), diff, gaps, change, breaks=breaks
        )
        return without_accepted(model, node, source)

    def _source(self, node: Node) -> tuple[str, str]:
        """Its path and its text. dbt's own copy of the text has lost any first, empty lines."""
        layouts = (
            self.project.layout.with_packages() if node.package_name != self.project.name else ()
        )
        root = next((it.root for it in layouts if it.name == node.package_name), self.project.root)
        path, text = root / node.path, node.raw_code or ""
        with suppress(UsageError):
            text = self.edits.get(path) or read_text(path)
        return Path(os.path.relpath(path, self.project.root)).as_posix(), text


def _repeats_a_key(outcomes: Iterable[Outcome]) -> bool:
    findings = (outcome for outcome in outcomes if isinstance(outcome, ModelFinding))
    return any(
        it.kind == "lost_key" or (it.kind, it.level) == ("grain", "error") for it in findings
    )


def _with_lost_key(lost: Outcome | None, outcomes: list[Outcome]) -> list[Outcome]:
    """It takes the place of the doubt about the same key, and says more."""
    if not isinstance(lost, ModelFinding):
        return [*outcomes, lost] if lost else outcomes
    same = ("grain", lost.subject)
    return [*(it for it in outcomes if isinstance(it, str) or (it.kind, it.subject) != same), lost]
