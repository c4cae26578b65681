"""Generated files and the evidence beside them, read from YAML so that no parse is needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from ssev_dbt.core.errors import UsageError, did_you_mean, nearest
from ssev_dbt.core.evidence import FORMAT, Evidence, sql_digest
from ssev_dbt.core.files import read_bytes, read_text, read_yaml
from ssev_dbt.project.layout import YAML, FileVersion
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import escape, unescape

AnswerKind = Literal["analysis", "model"]
_SECTIONS: dict[AnswerKind, str] = {"analysis": "analyses", "model": "models"}

_EvidenceEntry = tuple[AnswerKind, str, Evidence]
Damaged = dict[Path, UsageError]


@dataclass(frozen=True)
class SavedAnswer:
    name: str
    kind: AnswerKind
    sql_path: Path
    yaml_path: Path
    sql: str
    evidence: Evidence

    @property
    def stale(self) -> bool:
        """Whether the SQL was edited after the evidence was stored."""
        return sql_digest(self.sql) != self.evidence.sql_digest


def saved_answers(project: Project, damaged: Damaged | None = None) -> list[SavedAnswer]:
    """In name order. An entry whose SQL file is gone is skipped, as dbt skips it.

    A file that can't be read is an error, unless `damaged` is there to collect it.
    """
    layout = project.layout
    files = {kind: layout.files(f"{kind}-paths") for kind in _SECTIONS}
    yaml_files = files["model"] | files["analysis"] | layout.files("seed-paths", "snapshot-paths")
    by_file = _entries(project, yaml_files, damaged)
    kinds = {kind for entries in by_file.values() for kind, _, _ in entries}
    sql_files = {
        (kind, path.rpartition("/")[2][:-4]): path
        for kind in kinds
        for path in files[kind]
        if path.lower().endswith(".sql")
    }
    answers = []
    for path, entries in by_file.items():
        for kind, name, evidence in entries:
            if (kind, name) in sql_files:
                sql_path, yaml_path = project.root / sql_files[kind, name], project.root / path
                with _collect_errors(damaged, sql_path):
                    sql = read_text(sql_path)
                    answers.append(SavedAnswer(name, kind, sql_path, yaml_path, sql, evidence))
    return sorted(answers, key=lambda answer: (answer.name, answer.kind))


def find_answer(project: Project, name: str) -> SavedAnswer:
    """Find a saved answer by its name, ignoring case, or by the path of its SQL or YAML file."""
    answers = saved_answers(project)
    paths = Path(name).resolve(), (project.root / name).resolve()
    found = (
        [a for a in answers if a.name == name]
        or [a for a in answers if a.name.lower() == name.lower().removesuffix(".sql")]
        or [a for a in answers if a.sql_path.resolve() in paths or a.yaml_path.resolve() in paths]
    )
    if len(found) == 1:
        return found[0]
    if found:
        files = ", ".join(project.layout.relative(answer.sql_path) for answer in found)
        raise UsageError(f"{name} fits several answers.", f"Give one path: {files}.")
    near = nearest(name, (answer.name for answer in answers), 1)
    hint = did_you_mean(near, "Write one with `dbt-ssev generate`.")
    raise UsageError(f"No generated analysis or model is called {name}.", hint)


def evidence_block(evidence: Evidence) -> dict[str, Any]:
    """What goes under `config.meta.ssev`. dbt renders Jinja there, so text is escaped."""
    block: dict[str, Any] = _map_text(msgspec.to_builtins(evidence), escape)
    return block


def dump_yaml(value: Any) -> str:
    """YAML in the style of dbt's docs: blocks, indented lists and no anchors."""
    from ssev_dbt.project.yaml_edit import dump

    return dump(value)


def with_evidence(answer: SavedAnswer, evidence: Evidence, text: str = "") -> str:
    """The text of the answer's YAML file, or else `text`, with this evidence. Other lines stay."""
    from ssev_dbt.project.yaml_edit import with_block

    section = _SECTIONS[answer.kind]
    block = evidence_block(evidence)
    return with_block(
        answer.yaml_path, section, answer.name, block, Evidence.__struct_fields__, text
    )


@contextmanager
def _collect_errors(damaged: Damaged | None, path: Path) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        if damaged is None:
            raise
        damaged[path] = error


def _entries(
    project: Project, files: dict[str, FileVersion], damaged: Damaged | None
) -> dict[str, list[_EvidenceEntry]]:
    """The evidence in each YAML file. Only files that changed since the last call are opened."""
    kind = dict[str, tuple[FileVersion, list[_EvidenceEntry]]]
    known = project.cache.get_shared("evidence", str(FORMAT), kind) or {}
    index = {}
    for path, version in files.items():
        if path in known and known[path][0] == version:
            index[path] = known[path]
        elif path.lower().endswith(YAML):
            with _collect_errors(damaged, project.root / path):
                index[path] = version, list(_read_entries(project.root / path))
    if index != known:
        project.cache.put("evidence", str(FORMAT), index)
    return {path: entries for path, (_, entries) in index.items() if entries}


def _read_entries(path: Path) -> Iterator[_EvidenceEntry]:
    if b"ssev" not in read_bytes(path, limit=None):
        return
    document = read_yaml(path)
    for kind, section in _SECTIONS.items():
        entries = _nested(document, section)
        for entry in entries if isinstance(entries, list) else ():
            block = _nested(entry, "config", "meta", "ssev") or _nested(entry, "meta", "ssev")
            if block is not None:
                name = str(entry.get("name"))
                yield kind, name, _decode(block, f"The evidence of {name} in {path}")


def _decode(block: Any, subject: str) -> Evidence:
    version = _nested(block, "format")
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(
            f"{subject} has format {version}, and this version reads up to {FORMAT}.",
            "Upgrade dbt-ssev.",
        )
    try:
        # A YAML formatter may drop the quotes of a time, which then loads as a datetime.
        return msgspec.convert(_map_text(msgspec.to_builtins(block), unescape), Evidence)
    except (msgspec.ValidationError, TypeError, RecursionError) as error:
        hint = "Restore it from git, or remove its `ssev` block."
        raise UsageError(f"{subject} is damaged: {error}.", hint) from error


def _nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
