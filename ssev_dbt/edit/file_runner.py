"""Runs one file with a repair in it. It needs dbt only to render hand-written Jinja."""

import re
from collections.abc import Callable, Iterable

from ssev_dbt.core.errors import QueryError, Refused
from ssev_dbt.edit.change import Change, ChangeCandidate, admitted_text
from ssev_dbt.edit.rendered import require_rendering, with_query
from ssev_dbt.edit.table_names import misnamed
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor, execute_candidate
from ssev_dbt.project.macro_calls import ProjectMacros
from ssev_dbt.project.sql_file import SqlFile
from ssev_dbt.sql.jinja import (
    Rendering,
    config_calls,
    live_jinja,
    without_config,
    without_config_calls,
)


class FileRunner:
    """A `ChangeRunner`. A reply may hold the file, or just the query that it should render to."""

    def __init__(
        self,
        executor: Executor,
        file: SqlFile,
        text: str,
        render: Callable[[str], Rendering],
        is_jinja: bool,
        macros: Callable[[], ProjectMacros],
    ) -> None:
        self._executor, self._file, self._text, self._render = executor, file, text, render
        self._is_jinja, self._macros = is_jinja, macros
        self.rendering = render(text)
        self.shows_jinja = is_jinja and bool(_writing_tags(text))
        shown = without_config_calls(text) if self.shows_jinja else self.rendering.sql
        self.files = {file.name: shown}  # a hook may hold a password
        self._candidates: dict[str, ChangeCandidate] = {}
        self.by_hand: tuple[Candidate, str] | None = None  # a query that works, but fits no file

    def admit(self, change: Change) -> Change:
        return change  # what the file gets is known only once the reply's query has run

    def compile(self, changes: Iterable[Change]) -> None:
        pass

    def was_empty(self) -> bool:
        return False

    def run(self, change: Change) -> ChangeCandidate:
        text = change.texts.get(self._file.name, self.files[self._file.name])
        if text not in self._candidates:
            self._candidates[text] = self._run(text)
        return self._candidates[text]

    def _run(self, text: str) -> ChangeCandidate:
        try:
            if self.shows_jinja and live_jinja(text):
                text = self._admitted(text)
                return self._autofixed(text, self._render(text))
            return self._autofixed(self._text, self.rendering, text)
        except QueryError as error:
            return ChangeCandidate("", failure=error, error=str(error))

    def _admitted(self, text: str) -> str:
        text = admitted_text(self._text, text, self._executor.catalog, self._macros())
        if len(_writing_tags(text)) < len(_writing_tags(self._text)):
            raise Refused("It drops some of the file's Jinja.", "Keep every call and block.")
        if config_calls(text) != config_calls(self._text):
            raise Refused("It changes the file's config.", "Leave config() out.")
        self._refuse_own_ref(text)
        return text

    def _autofixed(self, text: str, rendering: Rendering, sql: str = "") -> ChangeCandidate:
        """`text` with `sql` in place of what it renders to, after any autofix."""
        executor = self._executor
        ran = execute_candidate(executor, "", sql or rendering.sql, "")
        if not (ran.works and ran.query):
            return ChangeCandidate(**vars(ran))
        if ran.text != rendering.sql or misnamed(ran.query, executor.catalog):
            try:
                text, wanted = with_query(text, rendering, ran.query, executor, self._is_jinja)
                self._refuse_own_ref(text)
                require_rendering(self._render(text), wanted, ran.query.dialect)
            except Refused as refusal:
                self.by_hand = ran, refusal.message
                raise Refused(refusal.message, "Reply with the file, Jinja and all.") from None
        return ChangeCandidate(**vars(ran), change=Change({self._file.name: text}))

    def _refuse_own_ref(self, text: str) -> None:
        own = re.compile(rf"""ref\([^)]*['"]{re.escape(self._file.path.stem)}['"]""")
        if self._file.kind == "model" and len(own.findall(text)) > len(own.findall(self._text)):
            raise Refused("The repair would have the model ref() itself.")


def _writing_tags(text: str) -> list[str]:
    return live_jinja(without_config(text))
