"""The earlier version of a project, as the files in which it differs from the one on disk."""

import os
import re
import subprocess
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import Struct

from ssev_dbt.core.errors import SetupError, UsageError
from ssev_dbt.core.files import read_text
from ssev_dbt.project.artifacts import read_artifact, read_manifest
from ssev_dbt.project.compiled_project import CompiledProject
from ssev_dbt.project.project import Project

Files = dict[Path, str | None]  # other text for a file, or None for no such file
_PACKAGE_LISTS = ("packages.yml", "dependencies.yml", "package-lock.yml")
_BEYOND_VARS = re.compile(
    r"\b(?:target|env_var|execute|adapter|flags|modules|this|run_started_at|invocation_id)\b"
)
_FETCH = "In GitHub Actions, give actions/checkout `fetch-depth: 0`."


@dataclass(frozen=True)
class Base:
    label: str
    files: Files
    notes: list[str] = field(default_factory=list)
    is_pieced_together: bool = False  # so a file that does not parse is set aside
    # By unique_id: SQL that vars of the time went into, and the parents' names in it.
    recorded: dict[str, tuple[str, dict[str, str]]] = field(default_factory=dict)

    def with_recorded_sql(self, compiled: CompiledProject) -> CompiledProject:
        """The recorded SQL in place of what today's vars give, reading this target's tables."""
        sql = dict(compiled.sql)
        for node_id, (text, relations) in self.recorded.items():
            if isinstance(own := sql.get(node_id), str):
                for parent, name in relations.items():
                    node = compiled.nodes.get(parent)
                    if name not in own and node and node.relation_name:
                        text = re.sub(
                            rf"{re.escape(name)}(?!\w)",
                            node.relation_name.replace("\\", r"\\"),
                            text,
                        )
                sql[node_id] = text
        return replace(compiled, sql=sql)


def repository_root(root: Path) -> Path:
    """Without git, a GitHub runner checks out an archive, which has no `.git`."""
    runner = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    tops = [folder for folder in (root, *root.parents) if (folder / ".git").exists()]
    return next(iter(tops), runner if root.is_relative_to(runner) else root)


def git_base(project: Project, ref: str) -> Base:
    """Where the branch left `ref`, as in a pull request. Only commands that write nothing run."""
    root, commit = project.root, _merge_base(project.root, ref)
    blobs = {}
    for entry in _listed(_git(root, "ls-tree", "-r", "-z", commit)):
        details, _, name = entry.partition("\t")
        if details.startswith("100"):  # neither a link nor a submodule
            blobs[name] = details.split()[2]
    if "dbt_project.yml" not in blobs:
        raise UsageError(f"There is no dbt project here in {ref}.", "Review it without --base.")
    tracked = _listed(_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    names = [name for name in sorted({*blobs, *tracked}) if _is_input(name, project)]
    present = [n for n in names if (root / n).is_file() and not (root / n).is_symlink()]
    paths = "".join(f"{root / name}\n" for name in present)
    hashes = _git(root, "hash-object", "--stdin-paths", given=paths).split()
    now = dict(zip(present, hashes, strict=True))
    base = Base(ref, {})
    for name in (name for name in names if blobs.get(name) != now.get(name)):
        if name in _PACKAGE_LISTS:
            base.notes.append(f"{name} changed. Both versions use the packages installed now.")
        elif name.endswith(".csv") and name in blobs and name in now:
            base.notes.append(_seed_note(name))
        else:
            text = _git(root, "cat-file", "blob", blobs[name]) if name in blobs else None
            base.files[root / name] = text
    return base


def _merge_base(root: Path, ref: str) -> str:
    try:
        shallow = _git(root, "rev-parse", "--is-shallow-repository").strip() == "true"
    except UsageError as error:
        hint = "Run this in a git clone, or compare with an earlier manifest through --state DIR."
        message = f"--base needs a git repository, and {root} is in none. {error.message}"
        raise UsageError(message, hint) from None
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except UsageError:
        if shallow:
            hint = f"Run `git fetch --unshallow`, and fetch that branch. {_FETCH}"
            raise UsageError(f"This shallow clone does not have {ref}.", hint) from None
        hint = "Name a branch, tag or commit. A remote branch is origin/NAME, after `git fetch`."
        raise UsageError(f"git does not know the ref {ref}.", hint) from None
    try:
        return _git(root, "merge-base", commit.strip(), "HEAD").strip()
    except UsageError:
        if shallow:
            message = f"This clone is too shallow to show where the branch left {ref}."
            raise UsageError(message, f"Run `git fetch --unshallow`. {_FETCH}") from None
        message = f"This branch shares no commit with {ref}."
        raise UsageError(message, "Name the branch that it started from.") from None


def _git(root: Path, *args: str, given: str = "") -> str:
    # git sets GIT_DIR for a hook, which would make `root` the top of the work tree.
    env = {name: value for name, value in os.environ.items() if name != "GIT_DIR"}
    try:
        done = subprocess.run(
            ["git", *args], cwd=root, env=env, input=os.fsencode(given), capture_output=True
        )
    except (OSError, ValueError) as error:
        raise SetupError(f"Can't start git: {error}.", "Install it, or use --state.") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"git says: {cause}", "Check the repository with `git status`.")
    return done.stdout.decode(errors="replace")


def _listed(output: str) -> list[str]:
    return output.split("\0")[:-1]


def _is_input(name: str, project: Project) -> bool:
    endings = (".sql", ".py", ".csv", ".md", ".yml", ".yaml", ".jinja", ".jinja2", ".j2")
    if "/" not in name:
        return name in ("dbt_project.yml", "vars.yml", *_PACKAGE_LISTS)
    is_built = (project.root / name).is_relative_to(project.target_path)
    return name.lower().endswith(endings) and "\n" not in name and not is_built


def _seed_note(name: str) -> str:
    return f"{name} changed. Both versions read the seed as it is loaded, so that is not compared."


class _DependsOn(Struct, gc=False):
    nodes: list[str] = []
    macros: list[str] = []


class _StateFile(Struct, gc=False):
    package_name: str = ""
    original_file_path: str = ""
    macro_sql: str = ""
    raw_code: str | None = None
    compiled_code: str | None = None
    relation_name: str | None = None
    depends_on: _DependsOn | None = None


class _StateFiles(Struct):
    nodes: dict[str, _StateFile]
    sources: dict[str, _StateFile] = {}
    macros: dict[str, _StateFile] = {}
    disabled: dict[str, list[_StateFile]] | None = None


def state_base(project: Project, state: Path) -> Base:
    """A manifest holds the code of models and macros. Vars show only in its compiled SQL."""
    manifest = project.manifest_in(state)
    name = read_manifest(manifest).metadata.project_name
    if name and name != project.name:
        message = f"The manifest in {state} is of the project {name}, not {project.name}."
        raise UsageError(message, "Give the folder of this project's own manifest.")
    found = read_artifact(manifest, _StateFiles, "Write it again with `dbt parse`.")
    disabled = [(key, node) for key, nodes in (found.disabled or {}).items() for node in nodes]
    parts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for key, node in (*found.nodes.items(), *disabled, *found.macros.items()):
        if key.startswith(("model.", "analysis.", "macro.")):
            name = node.original_file_path.replace("\\", "/")
            parts[node.package_name, name].append(node.macro_sql or node.raw_code or "")
    files: Files = {}
    for layout in project.layout.with_packages():
        old = {path: texts for (package, path), texts in parts.items() if package == layout.name}
        if not (old and layout.root.is_relative_to(project.root)):
            continue
        macros = {*layout.files("macro-paths"), *layout.files("test-paths")}
        on_disk = layout.files("model-paths", "analysis-paths", "macro-paths")
        for name in {*old, *(name for name in on_disk if name.endswith((".sql", ".py")))}:
            path, text = Path(os.path.normpath(layout.root / name)), ""
            with suppress(UsageError):
                text = read_text(path)
            if not path.is_relative_to(project.root) or path.suffix not in (".sql", ".py"):
                continue
            if name not in old:
                if name not in macros or "macro" in text:  # a file of comments leaves no trace
                    files[path] = None
            elif not _holds(text, old[name], name in macros):
                files[path] = "\n".join(old[name])
    base = Base(str(state), files, is_pieced_together=True)
    adapter = f"macro.dbt_{project.connection().adapter}."  # a build adds its macros to each node
    tables = found.nodes | found.sources
    for key, node in found.nodes.items():
        is_own_query = node.package_name == project.name and key.startswith(("model.", "analysis."))
        path = project.root / node.original_file_path.replace("\\", "/")
        if is_own_query and _only_vars_went_in(node, adapter) and (path in files or path.is_file()):
            parents = node.depends_on.nodes if node.depends_on else []
            names = {
                id_: it for id_ in parents if id_ in tables and (it := tables[id_].relation_name)
            }
            base.recorded[key] = node.compiled_code or "", names
            files.setdefault(path, node.raw_code)
    return base


def _only_vars_went_in(node: _StateFile, adapter: str) -> bool:
    """Whether its compiled SQL would be the same for any target and time, given the same vars."""
    code, compiled = node.raw_code or "", node.compiled_code or ""
    calls_macros = node.depends_on and any(
        not macro.startswith(("macro.dbt.", adapter)) or macro.endswith(".is_incremental")
        for macro in node.depends_on.macros
    )
    is_plain = not (calls_macros or _BEYOND_VARS.search(code) or "__dbt__cte__" in compiled)
    return bool(compiled and is_plain and re.search(r"\bvar\s*\(", code))


def _holds(text: str, parts: list[str], is_macros: bool) -> bool:
    text = text.replace("\r\n", "\n").strip()
    parts = [part.replace("\r\n", "\n").strip() for part in parts]
    return all(part in text for part in parts) if is_macros else [text] == parts
