"""The Python API."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from ssev_dbt.api import context
from ssev_dbt.core.answer import Answer, SavedAnswers
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.generate.request import Materialization, Request, WriteOptions
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.evidence import AnswerKind

if TYPE_CHECKING:
    from ssev_dbt.api.approve import Approval
    from ssev_dbt.api.conversation import Conversation
    from ssev_dbt.api.doctor import Diagnosis
    from ssev_dbt.api.init import Setup
    from ssev_dbt.edit.fix import Fix
    from ssev_dbt.edit.fix_several import Fixes
    from ssev_dbt.edit.report import Edit
    from ssev_dbt.evaluate.evaluate import Evaluation
    from ssev_dbt.review.check import CheckReport
    from ssev_dbt.review.report import FailOn, Review
    from ssev_dbt.scaffold.scaffold import Scaffold
    from ssev_dbt.scaffold.unit_tests import UnitTest
    from ssev_dbt.translate.translate import Translation

PathText = str | PathLike[str]


class Ssev:
    """A dbt project, with its catalog, index and connection kept warm.

    One object may serve many threads. It prints nothing, and raises only `SsevError`.
    `**settings` takes any name from `ssev.yml`, here for every call or on a method for one.
    With `masked`, no row that is returned shows personal data. With `confined`, nothing is
    written outside the project's folder, wherever its paths and links lead.
    """

    def __init__(
        self,
        project_dir: PathText | None = None,
        *,
        profiles_dir: PathText | None = None,
        profile: str | None = None,
        target: str | None = None,
        vars: str | None = None,
        defer: bool | None = None,
        state: PathText | None = None,
        offline: bool = False,
        schema: PathText | None = None,
        dialect: str | None = None,
        masked: bool = False,
        confined: bool = False,
        progress: Progress = SILENT,
        **settings: Any,
    ) -> None:
        options = DbtOptions(
            _text(project_dir), _text(profiles_dir), profile, target, vars, defer, _text(state)
        )
        schema_file = Path(schema) if schema else None
        self._workspace = Workspace(options, settings, progress, offline, schema_file, dialect)
        self._masked, self._confined = masked, confined
        self._request = partial(Request, masked=masked, confined=confined)

    def generate(
        self,
        question: str | None = None,
        *,
        kind: AnswerKind | None = None,
        name: str | None = None,
        dry_run: bool = False,
        force: bool = False,
        revise: str | None = None,
        pick: int | None = None,
        materialized: Materialization | None = None,
        unit_test: bool = False,
        follow_up: bool | Answer = False,
        output: PathText | None = None,
        **settings: Any,
    ) -> Answer:
        """Answer a question, and write it as an analysis or a model. See `Answer.status`.

        With `follow_up`, the question builds on the project's last answer, or on the one given.
        """
        from ssev_dbt.generate.follow_up import LastAnswer, last_answer

        after = None
        if isinstance(follow_up, Answer):
            after = LastAnswer.of(follow_up)
        elif follow_up:
            after = last_answer(self._workspace.project)
        options = WriteOptions(kind, name, revise, materialized=materialized, unit_test=unit_test)
        request = self._request(
            question,
            options,
            dry_run,
            force,
            pick,
            after=after,
            flags=settings,
            output=self._export_path(output),
        )
        return self._answer(request)

    def chat(self, *, resume: bool = False, **settings: Any) -> Conversation:
        """Start a conversation. With `resume`, it builds on the project's last answer."""
        from ssev_dbt.api.conversation import Conversation

        return Conversation(self._workspace, partial(self._request, flags=settings), resume)

    def verify(
        self,
        question: str,
        candidates: Sequence[str],
        *,
        write: bool = False,
        kind: AnswerKind | None = None,
        name: str | None = None,
        output: PathText | None = None,
        **settings: Any,
    ) -> Answer:
        """Put your own queries through the guard, the checks and the vote, with no model.

        After a split, `generate(question, pick=N)` takes a reading, and needs no model either.
        """
        texts = [candidates] if isinstance(candidates, str) else candidates
        options = WriteOptions(kind, name)
        request = self._request(
            question,
            options,
            not write,
            flags=settings,
            output=self._export_path(output),
            candidates=texts,
        )
        return self._answer(request)

    @overload
    def show(self, name: None = None, *, output: PathText | None = None) -> SavedAnswers: ...
    @overload
    def show(self, name: PathText, *, output: PathText | None = None) -> Answer: ...
    def show(
        self, name: PathText | None = None, *, output: PathText | None = None
    ) -> Answer | SavedAnswers:
        """Run a saved answer on today's data, with no model. With no name, list them all."""
        from ssev_dbt.api.show import list_answers, show

        if name is None and output is not None:
            raise UsageError("--output needs an answer to export.", "Give its name.")
        if name is None:
            return list_answers(self._workspace)
        return show(self._workspace, fspath(name), self._masked, self._export_path(output))

    def export(self, answer: Answer, file: PathText) -> Path:
        """Write an answer's whole result, or its chart, in the format of the file's suffix."""
        from ssev_dbt.api.export import export_answer

        return export_answer(self._workspace, answer, file, self._confined)

    def context(self, question: str, **settings: Any) -> context.Context:
        """What the models would be sent for a question."""
        return context.context(self._workspace, question, settings)

    def scaffold(
        self,
        description: str,
        *,
        name: str | None = None,
        dry_run: bool = False,
        force: bool = False,
        pick: int | None = None,
        materialized: Materialization | None = None,
        unit_test: bool = False,
        **settings: Any,
    ) -> Scaffold:
        """Plan, prove and write the layered models that a description calls for."""
        from ssev_dbt.api.scaffold import scaffold

        options = WriteOptions("model", name, materialized=materialized, unit_test=unit_test)
        request = self._request(description, options, dry_run, force, pick, flags=settings)
        return scaffold(self._workspace, request)

    def unit_test(self, name: PathText, *, dry_run: bool = False, force: bool = False) -> UnitTest:
        """Write a dbt unit test for a model, with invented rows and no language model."""
        from ssev_dbt.api.unit_test import unit_test

        return unit_test(self._workspace, fspath(name), dry_run, force, self._confined)

    def check(
        self, names: PathText | Sequence[PathText] = (), *, all: bool = False, hook: bool = False
    ) -> CheckReport:
        """Validate generated files with no language model. `all` takes in every analysis.

        With `hook`, a name that matches nothing is passed over, and is no error.
        """
        from ssev_dbt.review.check import check

        listed = [names] if isinstance(names, str | PathLike) else names
        return check(self._workspace, [fspath(name) for name in listed], all, hook)

    def review(
        self,
        names: PathText | Sequence[PathText] = (),
        *,
        base: str | None = None,
        fail_on: FailOn | Sequence[FailOn] = (),
        update_baseline: bool = False,
    ) -> Review:
        """Find mistakes in models and analyses, with no language model.

        With a git ref as `base`, or with this object's `state`, it takes only what changed, and
        shows what the change does to the data. `update_baseline` records the findings in git.
        """
        from ssev_dbt.review import review

        listed = [names] if isinstance(names, str | PathLike) else names
        levels = (fail_on,) if isinstance(fail_on, str) else tuple(fail_on)
        chosen = [fspath(name) for name in listed]
        if update_baseline:
            return review.update_baseline(self._workspace, chosen, base)
        return review.review(self._workspace, chosen, base, levels)

    def edit(
        self,
        name: PathText,
        change: str | None = None,
        *,
        write: bool = False,
        pick: int | None = None,
        **settings: Any,
    ) -> Edit:
        """Make the smallest change to a model, and show what it does to the data.

        `pick` takes a reading of that model's last edit, with no model call.
        """
        from ssev_dbt.edit.edit import EditRequest, edit

        request = EditRequest(fspath(name), change, write, pick, self._confined, settings)
        return edit(self._workspace, request)

    @overload
    def fix(self, file: PathText, *, write: bool = False, **settings: Any) -> Fix: ...
    @overload
    def fix(
        self, file: list[PathText] | None = None, *, write: bool = False, **settings: Any
    ) -> Fixes: ...
    def fix(
        self, file: PathText | list[PathText] | None = None, *, write: bool = False, **settings: Any
    ) -> Fix | Fixes:
        """Repair a model, an analysis or a plain SQL file that fails, or each in a list.

        With no file, it takes the models and tests that failed in the last dbt run.
        """
        options = write, self._confined, self._masked, settings
        if isinstance(file, str | PathLike):
            from ssev_dbt.edit.fix import fix

            return fix(self._workspace, Path(file), *options)
        from ssev_dbt.edit.fix_several import fix_several

        paths = None if file is None else [Path(each) for each in file]
        return fix_several(self._workspace, paths, *options)

    def translate(
        self,
        file: PathText,
        source: str,
        to: str | None = None,
        *,
        write: bool = False,
        **settings: Any,
    ) -> Translation:
        """Port a SQL file from one dialect to another, by default the target's."""
        from ssev_dbt.translate.translate import translate

        return translate(
            self._workspace, Path(file), source, to, write, self._confined, self._masked, settings
        )

    def approve(self, name: PathText) -> Approval:
        """Make an answer an example, a regression test and a weight update."""
        from ssev_dbt.api.approve import approve

        return approve(self._workspace, fspath(name))

    def eval(
        self,
        file: PathText | None = None,
        *,
        efforts: Sequence[str] = (),
        each_model: bool = False,
        workers: int = 4,
        **settings: Any,
    ) -> Evaluation:
        """Measure accuracy on a file of questions, or else on the approved answers."""
        from ssev_dbt.evaluate.evaluate import evaluate

        path = Path(file) if file else None
        efforts = [efforts] if isinstance(efforts, str) else efforts
        return evaluate(self._workspace, path, efforts, each_model, max(1, workers), settings)

    def add_rule(self, rule: str) -> Path:
        """Add a business rule to `ssev.yml`."""
        from ssev_dbt.project.yaml_edit import add_rule

        project = self._workspace.project
        self._workspace.settings()  # a file that we can't read is not one to edit
        with project.cache.lock("write"):
            return add_rule(project.root, rule)

    def init(self, *, ci: bool = False, agent: bool = False) -> Setup:
        """Write a starting `ssev.yml`, and if asked the CI workflow and the coding-agent set-up.

        No file is replaced.
        """
        from ssev_dbt.api.init import init

        return init(self._workspace, ci, agent, self._confined)

    def doctor(self) -> tuple[Diagnosis, ...]:
        """Try dbt, the manifest, the warehouse and each model."""
        from ssev_dbt.api.doctor import doctor

        return doctor(self._workspace)

    def close(self) -> None:
        self._workspace.close()

    def _answer(self, request: Request) -> Answer:
        from ssev_dbt.api.generate import generate

        return generate(self._workspace, request)

    def _export_path(self, output: PathText | None) -> Path | None:
        from ssev_dbt.api.export import export_path

        return export_path(self._workspace, output, self._confined)

    def __enter__(self) -> Ssev:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _text(path: PathText | None) -> str | None:
    return None if path is None else fspath(path)
