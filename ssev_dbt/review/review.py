"""`review`: mistakes in any model, and what a change does to the data. Nothing is built."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from msgspec.structs import replace

from ssev_dbt.checks.runner import warm_checks
from ssev_dbt.core.compilation import Scope
from ssev_dbt.core.errors import (
    DbtFailed,
    SetupError,
    UsageError,
    did_you_mean,
    nearest,
)
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.compiled import path_selector
from ssev_dbt.project.compiled_project import CompiledProject, compile_project
from ssev_dbt.project.layout import YAML
from ssev_dbt.project.project import Project
from ssev_dbt.review.base import Base, Files, git_base, repository_root, state_base
from ssev_dbt.review.baseline import FILE_NAME, read_baseline, without_known, write_baseline
from ssev_dbt.review.report import FailOn, ModelFinding, ModelReview, Review, passes
from ssev_dbt.review.reviewer import Reviewer
from ssev_dbt.warehouse.session import Session


def review(
    workspace: Workspace, names: Sequence[str], base: str | None, fail_on: tuple[FailOn, ...]
) -> Review:
    """With no `base`, the project's --state is the base, if it has one."""
    if unknown := set(fail_on) - set(get_args(FailOn)):
        raise UsageError(f"A review can't fail on {unknown.pop()}.", "Give error, doubt or change.")
    project = workspace.project
    earlier = None
    if base is not None:
        earlier = git_base(project, base)
    elif project.state:
        earlier = state_base(project, project.state)
    elif "change" in fail_on:
        raise UsageError("--fail-on change needs a base.", "Add --base GIT_REF or --state DIR.")
    return _review(workspace, names, earlier, {}, fail_on)


def update_baseline(workspace: Workspace, names: Sequence[str], base: str | None) -> Review:
    """Record the findings of these models, or of all, so that only new ones fail."""
    if base is not None:
        raise UsageError("--update-baseline takes no base.", "Leave out --base.")
    root = workspace.project.root
    earlier = read_baseline(root)
    models, notes = _reviewed(workspace, names, None, {})
    known = write_baseline(root, earlier, models, is_whole_project=not names)
    notes.append(f"{FILE_NAME} now holds {counted(len(known), 'finding')}. Commit it.")
    return _report(workspace.project, [without_known(it, known) for it in models], notes, None, ())


def compare_with_state(
    workspace: Workspace, paths: Sequence[Path], session: Session
) -> list[ModelReview]:
    """The data diffs of these files, with no check."""
    project = workspace.project
    assert project.state
    base = state_base(project, project.state)
    return _reviewed(workspace, list(map(str, paths)), base, {}, session)[0]


def review_edits(
    workspace: Workspace, files: Mapping[Path, str], flags: Mapping[str, Any] | None = None
) -> Review:
    """Review files with this new text, unwritten, against the project as it is."""
    return _review(
        workspace, (), Base("the project", {}, is_pieced_together=True), dict(files), (), flags
    )


def _review(
    workspace: Workspace,
    names: Sequence[str],
    base: Base | None,
    edits: Files,
    fail_on: tuple[FailOn, ...],
    flags: Mapping[str, Any] | None = None,
) -> Review:
    known = read_baseline(workspace.project.root)
    models, notes = _reviewed(workspace, names, base, edits, flags=flags)
    models = [without_known(model, known) for model in models]
    return _report(workspace.project, models, notes, base, fail_on)


def _reviewed(
    workspace: Workspace,
    names: Sequence[str],
    base: Base | None,
    edits: Files,
    diff_session: Session | None = None,
    flags: Mapping[str, Any] | None = None,
) -> tuple[list[ModelReview], list[str]]:
    """The models and the notes. With `diff_session`, data is only compared, on its budget."""
    project, settings = workspace.project, workspace.settings(flags)
    if workspace.offline:
        raise UsageError("A review needs the warehouse.", "Leave out --offline.")
    models: list[ModelReview] = []
    notes = list(base.notes) if base else []
    if not base or base.files or edits or names:
        warehouse = workspace.warehouse(project.connection(), settings)
        warehouse.warm()  # while dbt compiles
        warm_checks()
        workspace.progress.stage("Compiling")
        opened = nullcontext(diff_session) if diff_session else warehouse.session()
        with _scratch(project) as scratch, opened as session:
            new, old = _compile(scratch, names, base, edits)
            _reject_unknown(names, new)
            # YAML that was set aside may have marked personal data, so all data counts as such.
            if any(path.suffix in YAML for path in new.broken):
                settings = replace(settings, samples=False)
            reviewer = Reviewer(
                workspace, scratch, settings, session, edits, only_diffs=bool(diff_session)
            )
            models = reviewer.changed(old, new, bool(names)) if old else reviewer.selected(new)
            for model in _broken_files(new, project):
                if not names or any(model.name in name for name in names):
                    models.append(model)
                else:
                    notes.append(f"{model.path} was set aside. {model.findings[0].message}")
    return models, notes


def _report(
    project: Project,
    models: list[ModelReview],
    notes: list[str],
    base: Base | None,
    fail_on: tuple[FailOn, ...],
) -> Review:
    found = tuple(models)
    return Review(
        passes(found, fail_on),
        found,
        base.label if base else None,
        tuple(notes),
        project.root.relative_to(repository_root(project.root)).as_posix(),
        fail_on,
    )


@contextmanager
def _scratch(project: Project) -> Iterator[Project]:
    with TemporaryDirectory(prefix="ssev-") as folder:
        yield project.writing_to(Path(folder))


def _compile(
    project: Project, names: Sequence[str], base: Base | None, edits: Files
) -> tuple[CompiledProject, CompiledProject | None]:
    """The new version and the old one, compiled side by side."""
    paths = [*(base.files if base else ()), *edits]
    folders = (*project.model_paths, *project.analysis_paths)
    # Anything but a query's own file, such as a macro or a var, may reach any model.
    are_queries = all(p.suffix == ".sql" and any(map(p.is_relative_to, folders)) for p in paths)
    changed = tuple(map(project.layout.relative, paths)) if are_queries else None
    scope = Scope(time.time(), with_descendants=base is not None, changed_paths=changed)

    def new() -> CompiledProject:
        selectors = [_selector(name, project) for name in names] or [f"package:{project.name}"]
        return compile_project(project, edits, selectors, replace(scope, with_tests=True))

    def old(base: Base) -> CompiledProject:
        with _scratch(project) as own:
            try:
                found = compile_project(own, base.files, ["fqn:*"], scope, base.is_pieced_together)
            except DbtFailed as error:
                message = f"The base, {base.label}, does not parse: {error.cause}"
                hint = "Compare with a version that passes `dbt parse`, or review with no base."
                raise SetupError(message, hint) from error
        return base.with_recorded_sql(found)

    if base is None:
        return new(), None
    steps: list[Callable[[], CompiledProject]] = [new, partial(old, base)]
    compiled = parallel_map(lambda step: step(), steps)
    return compiled[0], compiled[1]


def _selector(name: str, project: Project) -> str:
    if not name.strip() or "\0" in name or name.startswith("-"):
        raise UsageError(f"{name!r} names nothing.", "Give a name, a path or a dbt selector.")
    for path in (Path(name), project.root / name) if re.search(r"[/\\]|\.\w+$|^\.$", name) else ():
        if path.exists() and path.resolve().is_relative_to(project.root):
            relative = project.layout.relative(path.resolve())
            return f"package:{project.name}" if relative == "." else path_selector(relative)
    return name


def _reject_unknown(names: Sequence[str], new: CompiledProject) -> None:
    """dbt only warns of a name that matches nothing."""
    chosen = [new.nodes[node_id] for node_id in new.selected]
    known = {part for node in chosen for part in (node.name, node.package_name)}
    known |= {part for node in chosen for part in re.split(r"[/.]", node.path)}
    known |= {path.stem for path in new.broken}
    for name in names:
        is_plain = re.fullmatch(r"[\w/\\-]+(\.sql)?", name)
        if Path(name).stem not in known if is_plain else not (chosen or new.broken):
            queries = (
                n.name for n in new.nodes.values() if n.resource_type in ("model", "analysis")
            )
            close = nearest(Path(name).stem, queries, 1)
            hint = did_you_mean(close, "Give a name, a path or a dbt selector.")
            raise UsageError(f"No enabled model or analysis matches {name}.", hint)


def _broken_files(new: CompiledProject, project: Project) -> Iterator[ModelReview]:
    for path, error in sorted(new.broken.items()):
        at = re.search(r"\bline (\d+)", error.message)
        line = int(at[1]) if at else 1
        finding = ModelFinding("compile", "error", error.message, line, path.stem, error.hint)
        yield ModelReview(
            path.stem, project.layout.relative(path), "reviewed", (finding,), breaks=True
        )
