"""`chat`: questions that build on each other, and what can be done with each answer."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.api.approve import Approval, approve
from ssev_dbt.api.export import export_answer
from ssev_dbt.api.generate import generate
from ssev_dbt.api.show import show
from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_bytes, unwritable, write_file
from ssev_dbt.generate.approved import approved_match
from ssev_dbt.generate.doubts import WARNED
from ssev_dbt.generate.follow_up import LastAnswer, last_answer, restore_last_answer
from ssev_dbt.generate.reasons import CONFIRMED_ERROR
from ssev_dbt.generate.request import Request, Split, WriteOptions
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.destination import NameTaken
from ssev_dbt.project.evidence import AnswerKind, find_answer, saved_answers


@dataclass(frozen=True)
class _Step:
    """Where the conversation stands after one action."""

    action: str  # as `undo` names it
    last: LastAnswer | None = None  # what the next question builds on
    answer: Answer | None = None
    vote: Split | None = None  # None for a saved answer that was shown
    reading: int = 1  # of the vote
    # What this action did to each file: its bytes before, or None if it is new, and after.
    written: Mapping[Path, tuple[bytes | None, bytes]] = field(default_factory=dict)


@dataclass
class Names:
    """What can be completed while a question is typed."""

    columns: dict[str, list[str]]  # by table
    saved: list[str]


class Conversation:
    """Made by `Ssev.chat`. Nothing is written until `save`. It serves one thread at a time."""

    def __init__(
        self,
        workspace: Workspace,
        request: Callable[..., Request],
        resume: bool,
    ) -> None:
        self._workspace, self._request = workspace, request
        self._defaults = request(None, WriteOptions(), True)
        self._steps = [_Step("", last_answer(workspace.project) if resume else None)]

    @property
    def answer(self) -> Answer | None:
        """The current answer. A question that failed does not replace it."""
        return self._steps[-1].answer

    @property
    def question(self) -> str | None:
        """The question that the next one builds on."""
        last = self._steps[-1].last
        return last.question if last else None

    def ask(self, question: str) -> Answer:
        """Answer a question, as a follow-up to the current answer if there is one."""
        votes: list[Split] = []
        last = self._steps[-1].last
        request = self._request(question, WriteOptions(), True, after=last, on_vote=votes.append)
        answer = generate(self._workspace, request)
        if answer.readings:
            step = _Step(f'the question "{question}"', LastAnswer.of(answer), answer, votes[-1])
            self._steps.append(step)
        return answer

    def new(self) -> None:
        """Have the next question stand alone."""
        self._steps.append(_Step("the new start"))

    def show(self, name: str) -> Answer:
        """Run a saved answer, and make it the current one."""
        answer = show(self._workspace, name, self._defaults.masked, None)
        if answer.readings:
            self._steps.append(_Step(f"showing {answer.name}", LastAnswer.of(answer), answer))
        return answer

    def approved(self, question: str) -> str | None:
        """The name of an approved answer to this question, if the project has one."""
        saved = approved_match(self._workspace.project, question)
        return saved.name if saved else None

    def pick(self, number: int) -> Answer:
        """Take one of the `readings` or `other_readings`, with no model call."""
        step = self._steps[-1]
        if step.vote is None:
            raise UsageError("There is no vote to pick from.", "Ask a question first.")
        request = self._request(None, WriteOptions(), True, pick=number, vote=step.vote)
        answer = generate(self._workspace, request)
        if answer.readings:
            action = f"the pick of reading {number}"
            self._steps.append(_Step(action, LastAnswer.of(answer), answer, step.vote, number))
        return answer

    def save(self, name: str | None = None, kind: AnswerKind | None = None) -> Answer:
        """Run and check the current answer once more, and write it. No file is replaced."""
        step, answer = self._steps[-1], self._settled()
        if step.vote is None:
            raise UsageError(f"It is saved already, as {answer.name}.", "Ask a follow-up first.")
        vote = step.vote
        if not answer.picked and answer.confidence:
            vote = replace(
                vote, confidence=answer.confidence, warnings=answer.warnings, is_open=False
            )
        request = self._request(None, WriteOptions(kind, name), False, pick=step.reading, vote=vote)
        try:
            saved = generate(self._workspace, request)
        except NameTaken as error:  # its hint offers --force
            raise NameTaken(error.message, "Save it under another name.") from error
        if not saved.files:
            cause = " ".join((saved.reason, *saved.warnings))
            raise UsageError(f"It was not saved. {cause}", "Ask it again.")
        changed = CONFIRMED_ERROR if saved.confidence == "low" else WARNED
        answer = replace(
            answer,
            confidence=saved.confidence,
            reason=answer.reason if saved.confidence == answer.confidence else changed,
            dbt_sql=saved.dbt_sql,
            warnings=saved.warnings,
            name=saved.name,
            files=saved.files,
        )
        if saved.has_all_rows:
            answer = answer.with_rows(saved.all_rows())
        paths = (self._workspace.project.root / file for file in saved.files)
        self._steps.append(
            dataclasses.replace(
                step,
                action=f"saving {saved.name}",
                last=LastAnswer.of(answer),
                answer=answer,
                written={path: (None, read_bytes(path)) for path in paths},
            )
        )
        return answer

    def approve(self) -> Approval:
        """Approve the current answer. It must be saved."""
        if (name := self._settled().name) is None:
            raise UsageError("Only a saved answer can be approved.", "Save it first.")
        path = find_answer(self._workspace.project, name).yaml_path
        before = read_bytes(path)
        approval = approve(self._workspace, name)
        written = {path: (before, read_bytes(path))}
        self._steps.append(
            dataclasses.replace(self._steps[-1], action=f"approving {name}", written=written)
        )
        return approval

    def export(self, file: str | PathLike[str]) -> Path:
        """Write the current answer's whole result, or its chart. `undo` leaves the file."""
        return export_answer(self._workspace, self._settled(), file, self._defaults.confined)

    def undo(self) -> str:
        """Take back the last question, pick, save or approval. Returns which it was."""
        if len(self._steps) == 1:
            raise UsageError("There is nothing to undo.", "Ask a question.")
        step, project = self._steps[-1], self._workspace.project
        if step.written:
            with project.writing(self._workspace.progress.note):
                _restore(step.written)
        self._steps.pop()
        restore_last_answer(project.cache, self._steps[-1].last)
        return step.action

    def current(self) -> Answer:
        """The current answer, or an error if there is none."""
        if self.answer is None:
            raise UsageError("There is no answer yet.", "Ask a question.")
        return self.answer

    def _settled(self) -> Answer:
        answer = self.current()
        if answer.status == "split":
            raise UsageError("The vote is split.", "Pick a reading first.")
        if answer.status == "low":
            hint = "Ask for a correction, or pick reading 1 to take it as it is."
            raise UsageError("A check confirmed an error in this answer.", hint)
        return answer

    def names(self) -> Names:
        """This reads the project, so that the first question finds it warm."""
        with self._workspace.job(self._defaults.flags) as job:
            tables = {t.name: [column.name for column in t.columns] for t in job.catalog.tables}
        return Names(tables, [saved.name for saved in saved_answers(self._workspace.project, {})])

    @property
    def history_file(self) -> Path:
        """Among the caches, as a question may hold what does not belong in git."""
        folder = self._workspace.project.cache.folder
        assert folder
        return folder / "chat-history"


def _restore(written: Mapping[Path, tuple[bytes | None, bytes]]) -> None:
    for path, (_, after) in written.items():
        if path.exists() and read_bytes(path) != after:
            message = f"{path.name} was edited since, so nothing was undone."
            raise UsageError(message, "Delete or restore it by hand.")
    for path, (before, _) in written.items():
        if before is None:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise unwritable(path, error) from error
        elif path.exists():
            write_file(path, before)
