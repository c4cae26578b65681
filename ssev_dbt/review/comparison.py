"""Compares two versions of a project: each changed model, and all that is built on it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from ssev_dbt.core.errors import (
    OverBudget,
    QueryError,
    QueryFailed,
    Refused,
    SetupError,
    SsevError,
    TimedOut,
)
from ssev_dbt.core.wording import counted
from ssev_dbt.project.compiled_project import CompiledProject
from ssev_dbt.review.data_diff import Side, data_diff, one_sided
from ssev_dbt.review.report import (
    Change,
    DataDiff,
    Dependent,
    Effect,
    ModelFinding,
    ModelReview,
    Outcome,
)
from ssev_dbt.review.version import Version
from ssev_dbt.sql.lineage import columns_read
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

QUERIES = ("model.", "analysis.")


def changes_between(old: CompiledProject, new: CompiledProject) -> dict[str, Change]:
    """By what dbt would build, so an edit to a macro or a var counts for the models it reaches."""
    changes: dict[str, Change] = {}
    both = old.sql.keys() & new.sql.keys()
    broken = {path.stem for path in new.broken}
    for node_id in sorted(id_ for id_ in {*old.sql, *new.sql} if id_.startswith(QUERIES)):
        if node_id not in old.nodes:
            changes[node_id] = "added"
        elif node_id not in new.nodes:
            if old.nodes[node_id].name not in broken:
                changes[node_id] = "removed"
        elif node_id in both and _definition(old, node_id) != _definition(new, node_id):
            changes[node_id] = "modified"
    below = descendants(new, changes) & new.sql.keys()
    for node_id in sorted(id_ for id_ in below if id_.startswith(QUERIES)):
        changes.setdefault(node_id, "downstream")
    return changes


def _definition(project: CompiledProject, node_id: str) -> tuple[object, ...]:
    sql, table = project.sql[node_id], project.catalog.by_id.get(node_id)
    code = project.nodes[node_id].raw_code or ""
    texts = (text.replace("\r\n", "\n") for text in (code, sql if isinstance(sql, str) else ""))
    return *texts, table and table.unique_keys


def descendants(project: CompiledProject, node_ids: Collection[str]) -> set[str]:
    children = defaultdict(set)
    for child, node in project.graph.items():
        for parent in node.parents:
            children[parent].add(child)
    found: set[str] = set()
    waiting = list(node_ids)
    for node_id in waiting:  # grows as it is walked
        waiting += children[node_id] - found
        found |= children[node_id]
    return found


def may_move(old: Version, new: Version, node_id: str, done: dict[str, ModelReview]) -> bool:
    """Whether a model, whose own SQL is as it was, reads something that changed."""
    parents = {id_: done[id_] for id_ in new.compiled.graph[node_id].parents if id_ in done}
    moved = {id_: model.diff for id_, model in parents.items() if _moves(model)}
    if not moved or inspected_changes(new, node_id, done):
        return bool(moved)
    try:
        queries = old.query(node_id), new.query(node_id)
    except SsevError:
        return True
    read = {(id_, name.lower()) for query in queries for id_, name in columns_read(query)}
    return any(
        diff is None
        or _rows_moved(diff)
        or diff.columns_removed
        or diff.columns_added  # one may make a name ambiguous
        or any((id_, name.lower()) in read for name in _moved_columns(diff))
        for id_, diff in moved.items()
    )


def inspected_changes(new: Version, node_id: str, done: dict[str, ModelReview]) -> list[str]:
    """The parents whose changed data its Jinja queries. That query sees only what is built."""
    words = set(re.findall(r"\w+", (new.compiled.nodes[node_id].raw_code or "").lower()))
    parents = (done[id_] for id_ in new.compiled.queried.get(node_id, ()) if id_ in done)
    return [model.name for model in parents if _moves(model) and _effect([model], words)]


def runs(version: Version, node_id: str, session: Session) -> bool:
    try:
        session.run(version.query(node_id))
    except (TimedOut, OverBudget):
        return True
    except (QueryError, SetupError):
        return False
    return True


def compare(
    old: Version, new: Version, node_id: str, session: Session
) -> tuple[DataDiff | None, list[str]]:
    """Raises only if the new version is at fault."""
    if node_id not in new.sql:
        with suppress(QueryError, SetupError):
            before = _side(old, node_id, session)
            return one_sided(before, session.count(before.query), added=False), []
        return None, ["Its old version does not run, so its rows were not counted."]
    after = _side(new, node_id, session)
    if node_id not in old.compiled.nodes:
        return one_sided(after, session.count(after.query), added=True), []
    try:
        before = _side(old, node_id, session)
        if before.query.sql == after.query.sql:
            rows = session.count(after.query)
            return DataDiff(False, rows, rows), []
        keys = (*new.key(node_id), *old.key(node_id), *new.entity_keys(node_id))
        return data_diff(before, after, keys, session)
    except (TimedOut, OverBudget) as error:
        return None, [f"Its data was not compared. {error}"]
    except QueryFailed:
        session.run(after.query)
        if not runs(old, node_id, session):
            return None, ["Its data was not compared, as its old version does not run."]
        return None, ["Its data was not compared, as the warehouse refused the comparing query."]
    except (Refused, SetupError):
        return None, ["Its data was not compared, as its old version can't be run here."]


def _side(version: Version, node_id: str, session: Session) -> Side:
    query = version.query(node_id)
    return Side(query, version.privacy_for(node_id), session.describe(query))


def failing_tests(
    old: Version, new: Version, node_id: str, skip_keys: bool, session: Session
) -> Iterator[Outcome]:
    """The dbt tests that read a model, and that fail on more rows than before the change."""
    for test_id, test in new.compiled.graph.items():
        if not (test_id.startswith("test.") and node_id in test.parents and test_id in new.sql):
            continue
        metadata = new.compiled.nodes[test_id].test_metadata
        if skip_keys and metadata and "unique" in metadata.name:
            continue
        sql, after = new.sql[test_id], None
        try:
            with suppress(Refused, SetupError):
                after = _failures(new.query(test_id), session)
            if after == 0:
                continue
            before = None
            with suppress(Refused, SetupError):
                before = _failures(old.guard.admit(str(sql)), session)
        except (TimedOut, OverBudget) as error:
            yield f"The test {test.name} was not run. {error}"
            continue
        if after is None and before is None:
            yield f"The test {test.name} can't be run here."
        elif after is None or after > (before or 0):
            now = "no longer runs" if after is None else f"fails on {counted(after, 'row')}"
            was = f", up from {before:,}" if before and after else ""
            yield ModelFinding(
                "test",
                "error" if test.fails_the_build and not before else "doubt",
                f"With this change, the test {test.name} {now}{was}.",
                subject=test.name,
            )


def _failures(query: Query, session: Session) -> int | None:
    try:
        return session.count(query)
    except (TimedOut, OverBudget):
        raise
    except QueryFailed:
        return None


def dependents(
    new: CompiledProject, node_id: str, done: dict[str, ModelReview]
) -> tuple[Dependent, ...]:
    """What moves or breaks below a changed model."""
    found, moved = [], {node_id} if _moves(done[node_id]) else set()
    below = descendants(new, moved)
    for id_ in (id_ for id_ in done if id_ in below and _moves(done[id_])):
        model, node = done[id_], new.nodes[id_]
        moved.add(id_)
        effect = _effect([model], None) or "moves"
        if node.generated:
            found.append(Dependent("saved_answer", model.name, effect))
        else:
            found.append(
                Dependent("model" if id_.startswith("model.") else "analysis", model.name, effect)
            )
    for id_ in (id_ for id_ in done if id_ in moved):
        tests = (finding for finding in done[id_].findings if finding.kind == "test")
        found += [Dependent("test", finding.subject, "breaks") for finding in tests]
    for metric in new.catalog.metrics:
        words = set(re.findall(r"\w+", metric.definition.lower()))
        models = [done[id_] for id_ in metric.tables if id_ in moved]
        if effect_on_metric := _effect(models, words):
            found.append(
                Dependent(
                    "measure" if metric.is_measure else "metric", metric.name, effect_on_metric
                )
            )
    for id_ in sorted(below):
        models = [done[parent] for parent in new.graph[id_].parents if parent in moved]
        if id_.startswith("exposure.") and (effect_on_exposure := _effect(models, None)):
            found.append(Dependent("exposure", new.graph[id_].name, effect_on_exposure))
        elif id_.startswith("snapshot.") and models:
            found.append(Dependent("snapshot", new.graph[id_].name, "not_compared"))
    return tuple(dict.fromkeys(found))


def _effect(models: list[ModelReview], columns: set[str] | None) -> Effect | None:
    """On something that reads these columns of the models. None stands for any column."""
    diffs = [model.diff for model in models if model.diff]
    removed = {name.lower() for diff in diffs for name in diff.columns_removed}
    if any(model.breaks for model in models) or removed & (columns or set()):
        return "breaks"
    changed = {name.lower() for diff in diffs for name in _moved_columns(diff)}
    if any(map(_rows_moved, diffs)) or (diffs if columns is None else changed & columns):
        return "moves"
    return "not_compared" if len(diffs) < len(models) else None


def _moves(model: ModelReview) -> bool:
    """Also where that is not known."""
    return model.diff is None or model.diff.changed


def _rows_moved(diff: DataDiff) -> bool:
    return diff.rows_added != 0 or diff.rows_removed != 0


def _moved_columns(diff: DataDiff) -> tuple[str, ...]:
    return (*diff.columns_changed, *diff.columns_retyped, *diff.columns_unstable)
