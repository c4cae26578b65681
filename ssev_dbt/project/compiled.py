"""The SQL that a model or analysis file stands for. dbt is run only for Jinja that needs it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ssev_dbt.core.errors import Refused, SetupError, SsevError, UsageError
from ssev_dbt.core.files import read_text
from ssev_dbt.project.project import Project
from ssev_dbt.project.salvage import MAX_ROUNDS, Salvage, own_fault
from ssev_dbt.sql.jinja import CALL, can_inline, unescape, without_config

Texts = dict[Path, str | SsevError]

_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|('[^']*')", re.DOTALL)
_EXECUTES = re.compile(r"\b(?:run_query|statement|adapter\s*\.\s*(?:execute|add_query))\s*\(")
_WRITES = re.compile(
    r"""\b(?:delete\s+from|(?:insert|merge|copy)\s+into|update\s+[^\n]+?\s+set|truncate\s+[\w"`{]
    |(?:create|drop|alter)\s+(?:\w+\s+){0,3}(?:table|view|schema|database)|grant\s+\w+\s+on)""",
    re.IGNORECASE | re.VERBOSE,
)


def runnable_sql(project: Project, paths: Sequence[Path]) -> Texts:
    """For each file, the text to hand to the guard, or else why there is none.

    Call it while no query runs: dbt can't open a DuckDB file that we hold.
    """
    texts: Texts = {}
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


def compiled_sql(project: Project, paths: Sequence[Path], salvage: Salvage | None = None) -> Texts:
    """One `dbt compile` for all, and one more after each error. The manifest is not rewritten."""
    if salvage is None:
        with Salvage(project) as own:
            return compiled_sql(project, paths, own)
    places = {path: _place(project, path) for path in paths}
    texts: Texts = {place: error for place in places.values() if (error := _refusal(place))}
    failure = SetupError("dbt did not compile it.", "See that it is enabled, and in a dbt folder.")
    for _ in range(MAX_ROUNDS):
        texts = {**salvage.set_aside, **texts}
        if not (waiting := [place for place in places.values() if place not in texts]):
            break
        error = _compile(salvage, waiting, texts)
        if error is None:
            break
        culprit = salvage.culprit(error)
        if culprit and culprit in waiting and not _stops_the_parse(project, culprit, error):
            texts[culprit] = own_fault(error)
        elif not salvage.drop(error):
            failure = error
            break
    else:
        failure = SetupError(f"dbt stopped at {MAX_ROUNDS} other errors.", "Mend those first.")
    texts = {**salvage.set_aside, **texts}
    return {path: texts.get(place, failure) for path, place in places.items()}


def without_dbt_names(compiled: str) -> str:
    """The guard keeps dbt's own name for an inlined ephemeral model out of queries."""
    return compiled.replace("__dbt__cte__", "ephemeral__")


def _compile(salvage: Salvage, paths: list[Path], texts: Texts) -> SetupError | None:
    """Adds what was compiled to `texts`, even when an error cut the run short."""
    project, failure = salvage.project, None
    names = {path: project.layout.relative(path) for path in paths}
    outputs = {
        path: salvage.target_path / "compiled" / project.name / names[path] for path in paths
    }
    outputs = {path: output for path, output in outputs.items() if ".." not in output.parts}
    # A selector has no way to quote a space or a comma, but it is a glob.
    selectors = ["path:" + re.sub(r"[^\w./-]", "?", name) for name in names.values()]
    deferral = ["--defer", "--state", str(project.defer_state)] if project.defer_state else []
    options = ["--no-write-json", "--full-refresh", "--indirect-selection", "empty", *deferral]
    with project.cache.lock("compile"):
        try:
            for output in outputs.values():
                output.unlink(missing_ok=True)
            salvage.run("compile", "--quiet", *options, "--select", *selectors)
        except OSError as error:
            return SetupError(f"Can't clear dbt's target folder: {error.strerror}.", "Check it.")
        except SetupError as error:
            failure = error
        for path, output in outputs.items():
            with suppress(UsageError):
                texts[path] = without_dbt_names(read_text(output))
    return failure


def _place(project: Project, path: Path) -> Path:
    """The path as dbt's messages and folders have it."""
    return path if path.is_relative_to(project.root) else path.resolve()


def _stops_the_parse(project: Project, path: Path, error: SetupError) -> bool:
    """Nothing reads an analysis, so to assume the worst of one costs nothing and saves a run."""
    return "depends on a" in error.message or any(map(path.is_relative_to, project.analysis_paths))


def _refusal(path: Path) -> SsevError | None:
    """dbt would run such a statement while it compiles, before the guard could see it."""
    try:
        code = read_text(path)
    except UsageError as error:
        return error
    if _EXECUTES.search(code) and _WRITES.search(code):
        message = "Its Jinja runs SQL that may write to the warehouse, so it was not compiled."
        return Refused(message, "Move that to a hook, or to a macro for `dbt run-operation`.")
    return None
