"""The chat loop, and its slash commands."""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from ssev_dbt.api.conversation import Conversation
from ssev_dbt.cli.chat_input import ChatCompleter, prompt_session
from ssev_dbt.cli.invocation import INTERRUPTED, Invocation
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import SsevError, UsageError, did_you_mean, nearest
from ssev_dbt.generate.select_answer import rule_for
from ssev_dbt.output.answer_report import print_answer, print_evidence, print_saved_answers
from ssev_dbt.output.terminal import labelled, print_code, text

_QUIT = ("/quit", "/exit", "quit", "exit")


class _Command(NamedTuple):
    arguments: str
    help: str
    action: Callable[[str], None]


class Chat:
    def __init__(self, run: Invocation, conversation: Conversation) -> None:
        self._run, self._conversation = run, conversation
        self._told_approved = ""  # the question that was last pointed to an approved answer
        self._rule = ""  # the wording for the latest pick
        self._commands = {
            "/sql": _Command("", "Show the query", self._sql),
            "/why": _Command("", "Show its steps, votes and checks", self._why),
            "/pick": _Command("N", "Take reading N", self._pick),
            "/rule": _Command("[TEXT]", "Add a rule to ssev.yml, or the last pick", self._add_rule),
            "/save": _Command("[NAME] [--as model]", "Write it as a dbt file", self._save),
            "/approve": _Command("", "Mark it right, and save it if need be", self._approve),
            "/export": _Command("FILE", "Write the whole result, or its chart", self._export),
            "/undo": _Command("", "Take back a question, pick, save or approval", self._undo),
            "/new": _Command("[QUESTION]", "Start again, with nothing to build on", self._new),
            "/show": _Command("[NAME]", "Run a saved answer, or list them", self._show),
            "/help": _Command("", "List these commands", self._help),
            "/quit": _Command("", "Leave. So does Ctrl-D", lambda _: sys.exit()),
        }
        helps = {name: command.help for name, command in self._commands.items()}
        self._completer = ChatCompleter(helps, conversation.names())

    def loop(self) -> None:
        # Ctrl-C stops only a question, so a request to terminate needs a way of its own.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(INTERRUPTED))
        self._say("Ask a question, then follow up on it. /help lists the commands.")
        if question := self._conversation.question:
            self._say(f"Building on: {question}")
        session = None
        if self._run.interactive:
            session = prompt_session(self._conversation, self._completer)
        while True:
            try:
                self._run.progress.stop()
                self._run.console.print()
                label = "follow-up> " if self._conversation.question else "question> "
                line = (session.prompt(label) if session else input()).strip()
            except KeyboardInterrupt:
                if session is None:
                    raise
                continue
            except EOFError:
                return
            if line.lower() in _QUIT:
                return
            if line:
                self._take(line)

    def _take(self, line: str) -> None:
        self._run.progress.restart()
        try:
            self._dispatch(line)
        except SsevError as error:
            self._print(("Error", [error.message, *filter(None, [error.hint])], "bold red"))
        except (KeyboardInterrupt, click.Abort):
            if not self._run.interactive:
                raise
            self._say("Stopped.")

    def _dispatch(self, line: str) -> None:
        name, _, rest = line.partition(" ")
        answer = self._conversation.answer
        if command := self._commands.get(name.lower()):
            if rest and not command.arguments:
                raise UsageError(f"{name} takes nothing after it.", "See /help.")
            command.action(rest.strip())
        elif line.startswith("/"):
            hint = did_you_mean(nearest(name, self._commands, 1), "See /help.")
            raise UsageError(f"There is no command {name}.", hint)
        elif line.isdecimal() and len(line) < 3 and answer and answer.status in ("split", "low"):
            self._pick(line)
        elif line.lower().rstrip("?") in ("why", "help") and (answer or line.lower() == "help"):
            self._dispatch(f"/{line.rstrip('?')}")
        else:
            self._ask(line)

    def _ask(self, question: str) -> None:
        may_wait = self._run.interactive and question != self._told_approved
        if may_wait and (name := self._conversation.approved(question)):
            self._told_approved = question
            self._say(
                f"The approved answer {name} is for this question. `/show {name}` runs it with "
                "no model call. Ask again to have a new one written."
            )
            return
        is_follow_up = self._conversation.question is not None
        answer = self._conversation.ask(question)
        if is_follow_up and answer.readings:
            self._say(answer.question, "bold")
        self._print_answer(answer)

    def _print_answer(self, answer: Answer) -> None:
        self._run.show(answer, partial(print_answer, brief=True))
        if answer.status == "split":
            self._say("Type a reading's number to take it, or say what you mean.")
        elif answer.status == "low" and not answer.saved:
            self._say("Ask for a correction, or `/pick 1` to take it as it is.")
        elif answer.status == "answered":
            for other in answer.other_readings:
                self._say(f"`/pick {other.number}` reads it as: {other.difference}.")

    def _sql(self, _: str) -> None:
        answer = self._conversation.current()
        for reading in answer.readings if answer.status == "split" else ():
            print_code(self._run.console, f"-- Reading {reading.number}\n{reading.dbt_sql}\n")
        if answer.status != "split":
            print_code(self._run.console, answer.dbt_sql or "")

    def _why(self, _: str) -> None:
        self._run.show(self._conversation.current(), print_evidence)

    def _pick(self, number: str) -> None:
        if not number.isdecimal() or len(number) > 3:
            raise UsageError("Give a reading's number.", "For example: /pick 2")
        before = self._conversation.current()
        self._print_answer(self._conversation.pick(int(number)))
        self._rule = rule_for(before, int(number)) if before.status == "split" else ""
        if self._rule:
            self._say(f"`/rule` adds this to ssev.yml: {self._rule}")

    def _add_rule(self, wording: str) -> None:
        if not (wording := wording or self._rule):
            raise UsageError("Give the rule.", "For example: /rule Revenue leaves out refunds.")
        self._print(("Wrote", [self._run.ssev.add_rule(wording).name], "bold green"))

    def _save(self, arguments: str) -> None:
        name, _, kind = (part.strip() for part in arguments.partition("--as"))
        chosen: Any = kind.lstrip("= ").lower() or None  # `save` names a wrong one
        before = self._conversation.current()
        answer = self._conversation.save(name.removeprefix("--name").lstrip("= ") or None, chosen)
        changed = [answer.confidence or ""] if answer.confidence != before.confidence else []
        self._print(
            ("Confidence", changed, "bold yellow"),
            ("Warning", [w for w in answer.warnings if w not in before.warnings], "bold yellow"),
            ("Wrote", answer.files, "bold green"),
        )
        self._refresh_names()

    def _approve(self, _: str) -> None:
        if self._conversation.current().name is None:
            self._save("")
        approval = self._conversation.approve()
        self._print(
            ("Approved", [approval.name], "bold green"),
            ("Warning", approval.warnings, "bold yellow"),
        )

    def _export(self, file: str) -> None:
        if not file:
            raise UsageError("Name the file.", "For example: /export revenue.csv")
        path = self._conversation.export(Path(file.strip("'\"")))
        self._print(("Exported", [str(path)], "bold green"))

    def _undo(self, _: str) -> None:
        self._say(f"Undid {self._conversation.undo()}.")
        self._rule = ""
        if question := self._conversation.question:
            self._say(f"Back at: {question}")

    def _new(self, question: str) -> None:
        self._conversation.new()
        if question:
            self._ask(question)

    def _show(self, name: str) -> None:
        if name:
            self._print_answer(self._conversation.show(name))
        else:
            self._run.show(self._run.ssev.show(), print_saved_answers)

    def _help(self, _: str) -> None:
        commands = self._commands.items()
        self._print(*((f"{name} {c.arguments}", [c.help], "bold") for name, c in commands))
        self._say("Tab completes models' names. Ctrl-C stops a question.")

    def _refresh_names(self) -> None:
        with suppress(SsevError):
            self._completer.names.saved[:] = [a.name for a in self._run.ssev.show().answers]

    def _say(self, line: str, style: str = "dim") -> None:
        self._run.progress.stop()
        self._run.console.print(text(line, style))

    def _print(self, *sections: tuple[str, Any, str]) -> None:
        self._run.progress.stop()
        self._run.console.print(labelled(sections))
