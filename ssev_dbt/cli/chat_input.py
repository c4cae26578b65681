"""The chat's input line: editing, history and completion."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory

from ssev_dbt.api.conversation import Conversation, Names
from ssev_dbt.core.wording import printable

_LAST_WORD = re.compile(r"[\w.]*\Z")


@dataclass
class ChatCompleter(Completer):
    """Commands, and after them their arguments. In a question: models, and `model.column`."""

    commands: dict[str, str]  # each with its help
    names: Names

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor.lstrip()
        command, space, rest = line.partition(" ")
        if not line.startswith("/"):
            word = match[0] if (match := _LAST_WORD.search(line)) else ""
            table, dot, column = word.rpartition(".")
            names = self.names.columns.get(table, ()) if dot else self.names.columns
            yield from _holding(column, names)
        elif not space:
            for name, meaning in self.commands.items():
                if name.startswith(command):
                    yield Completion(name, -len(command), display_meta=meaning)
        elif command == "/show":
            yield from _holding(rest, self.names.saved)
        elif command == "/export":
            yield from PathCompleter(expanduser=True).get_completions(Document(rest), event)


def _holding(word: str, names: Iterable[str]) -> list[Completion]:
    """Those that start with the word. If none does, "orders" still finds `fct_orders`."""
    typed = word.lower()
    holding = [name for name in sorted(names) if typed in name.lower()]
    found = [name for name in holding if name.lower().startswith(typed)] or holding
    return [Completion(printable(name), -len(word)) for name in found]


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError):  # `dbt clean` may take the folder in the middle of a chat
            Path(str(self.filename)).parent.mkdir(parents=True, exist_ok=True)
            super().store_string(string)


def prompt_session(conversation: Conversation, completer: ChatCompleter) -> PromptSession[str]:
    return PromptSession(
        history=_History(str(conversation.history_file)),
        completer=completer,
        complete_while_typing=False,
        reserve_space_for_menu=4,
    )
