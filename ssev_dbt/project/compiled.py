"""The compiled SQL of a model or analysis file. dbt is run only for Jinja that needs it."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from ssev_dbt.core.compilation import FLAG, Compilation, CompiledNode, Scope
from ssev_dbt.core.config import load_settings
from ssev_dbt.core.errors import Refused, SetupError, SsevError, UsageError
from ssev_dbt.core.files import read_text
from ssev_dbt.project.environment import parse_vars
from ssev_dbt.project.partial import MAX_ROUNDS, PartialProject, as_file_error
from ssev_dbt.project.profiles import redactor_for
from ssev_dbt.project.project import Project
from ssev_dbt.project.runner import UnguardedDbt, failure
from ssev_dbt.sql.jinja import CALL, can_inline, unescape, without_config

SqlByPath = dict[Path, str | SsevError]

_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|('[^']*')", re.DOTALL)
_REFUSED_HINT = (
    "Move a write to a hook, or to a macro for `dbt run-operation`. "
    "List a function of yours that only reads under allow_functions in ssev.yml."
)


def runnable_sql(project: Project, paths: Sequence[Path]) -> SqlByPath:
    """For each file, the text to hand to the guard, or else why there is none."""
    texts: SqlByPath = {}
    for path in paths:
        try:
            if (text := plain_sql(read_text(path))) is not None:
                texts[path] = text
        except UsageError as error:
            texts[path] = error
    texts |= compiled_sql(project, [path for path in paths if path not in texts])
    return {path: texts[path] for path in paths}


def plain_sql(code: str) -> str | None:
    """A file's text as the guard takes it. None if only dbt can tell what it renders to."""
    bare = without_config(code)
    if bare.strip() and not can_inline(code):
        return None
    # dbt renders a ref() inside a string, where the guard would take it for text.
    marked = unescape(CALL.sub("\0", bare))
    if any("\0" in string for string in _COMMENT_OR_STRING.findall(marked)):
        return None
    return unescape(bare)


def compiled_sql(
    project: Project, paths: Sequence[Path], partial: PartialProject | None = None
) -> SqlByPath:
    """What dbt compiles each file to, or else why it doesn't. No Jinja can change the warehouse.

    One dbt process serves all the files, and one more follows each error that stops the parse.
    The error is Refused for Jinja that may write, and UnguardedDbt where dbt can't be kept from
    writing. The manifest is not rewritten.
    """
    if partial is None:
        with PartialProject(project) as own:
            return compiled_sql(project, paths, own)
    dbt_paths = {path: _dbt_path(project, path) for path in paths}
    texts: SqlByPath = {}
    failed = SetupError("dbt did not compile it.", "See that it is enabled, and in a dbt folder.")
    for _ in range(MAX_ROUNDS):
        if not (
            waiting := [
                dbt_path for dbt_path in dbt_paths.values() if dbt_path not in partial.set_aside
            ]
        ):
            break
        try:
            texts = _compile(partial, waiting)
            break
        except SetupError as error:
            if isinstance(error, UnguardedDbt) or not partial.set_aside_broken(error):
                failed = error
                break
    else:
        failed = SetupError(f"dbt stopped at {MAX_ROUNDS} other errors.", "Fix those first.")
    texts = {**partial.set_aside, **texts}
    return {path: texts.get(dbt_path, failed) for path, dbt_path in dbt_paths.items()}


def without_dbt_names(compiled: str) -> str:
    """Rename the CTEs that dbt adds for ephemeral models, as the guard rejects their prefix."""
    return compiled.replace("__dbt__cte__", "ephemeral__")


def run_compile(
    partial: PartialProject, selectors: Sequence[str], *options: str, scope: Scope | None = None
) -> Compilation:
    project = partial.project
    options += ("--no-write-json", "--no-populate-cache", "--full-refresh")
    options += ("--indirect-selection", "empty")
    options += ("--defer", "--state", str(project.defer_state)) if project.defer_state else ()
    request = Compilation(load_settings(project.root, {}).allow_functions, scope)
    with TemporaryDirectory(prefix="ssev-") as folder:
        file = Path(folder, "compilation.json")
        file.write_bytes(msgspec.json.encode(request))
        partial.run("compile", FLAG, str(file), "--quiet", *options, "--select", *selectors)
        return msgspec.json.decode(file.read_bytes(), type=Compilation)


def path_selector(path: str) -> str:
    """A selector has no way to quote a space or a comma, but it is a glob."""
    return "path:" + re.sub(r"[^\w./-]", "?", path)


def _compile(partial: PartialProject, paths: list[Path]) -> SqlByPath:
    project = partial.project
    names = {path: project.layout.relative(path) for path in paths}
    nodes = run_compile(partial, [path_selector(name) for name in names.values()]).nodes
    return {
        path: sql_or_error(project, nodes[name]) for path, name in names.items() if name in nodes
    }


def sql_or_error(project: Project, node: CompiledNode) -> str | SsevError:
    if not node.error:
        return without_dbt_names(node.sql)
    connection = project.connection()
    profiles = Path(connection.profiles_dir, "profiles.yml")
    cause = redactor_for(profiles, parse_vars(connection.vars)).clean(node.error)
    if node.refused:
        return Refused(cause, _REFUSED_HINT)
    return as_file_error(failure("compile", cause))


def _dbt_path(project: Project, path: Path) -> Path:
    """The path as dbt spells it in its messages."""
    return path if path.is_relative_to(project.root) else path.resolve()
