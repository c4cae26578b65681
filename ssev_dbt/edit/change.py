"""A change to files, what it may hold, and what happened when it was run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.edit.jinja_rules import refuse_new_jinja
from ssev_dbt.edit.layout import with_old_layout
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.project.macro_calls import ProjectMacros
from ssev_dbt.project.partial import literal_refs
from ssev_dbt.sql.jinja import write_call


class Change(Struct, frozen=True):
    """What one generator would do."""

    texts: dict[str, str] = {}  # the new text of each file that differs, by its path
    descriptions: dict[str, str] = {}  # by column, in lower case
    renamed: dict[str, str] = {}  # the new name of a column by its old one, both in lower case


@dataclass(frozen=True)
class ChangeCandidate(Candidate):
    """Its query is that of the changed file."""

    change: Change = field(default_factory=Change)


class ChangeRunner(Protocol):
    """Runs changed files without writing them."""

    files: dict[str, str]  # the texts that a generator is shown, the one to change first

    def admit(self, change: Change) -> Change:
        """A reply's change as it would be written. Raises Refused if dbt must not see it."""

    def compile(self, changes: Iterable[Change]) -> None:
        """Is given all the changes of a round, before any of them is run."""

    def run(self, change: Change) -> ChangeCandidate: ...

    def was_empty(self) -> bool:
        """Whether it had no rows before the change."""


def admitted_text(
    old: str, new: str, catalog: Catalog, macros: ProjectMacros, restyle: bool = False
) -> str:
    """The smallest form of a file's new text. Raises Refused for Jinja that it may not add."""
    text = with_old_layout(old, new, catalog.dialect, restyle)
    refuse_new_jinja(old, text, macros)
    hidden = {out.table.id for out in catalog.left_out if out.cause in ("excluded", "private")}
    readable = {ref for t in catalog.by_id.values() if t.id not in hidden for ref in t.refs}
    if unknown := set(literal_refs(text)) - set(literal_refs(old)) - readable:
        message = f"{write_call(min(unknown))} is no table that this model may read."
        raise Refused(message, "Use the tables shown.")
    return text
