"""Chooses one change, by a vote or by the user's pick. Every vote is stored for `--pick`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from ssev_dbt.context.build import build_context
from ssev_dbt.core.answer import Attempt, Confidence
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import Vote
from ssev_dbt.edit.change import Change, ChangeCandidate
from ssev_dbt.edit.files import ModelFile
from ssev_dbt.edit.model_runner import ModelRunner
from ssev_dbt.edit.report import EditReading
from ssev_dbt.edit.writer import Task, vote_on_changes
from ssev_dbt.generate.answer import attempts, why_unanswered
from ssev_dbt.generate.doubts import WARNED
from ssev_dbt.generate.job import Job
from ssev_dbt.project.artifacts import Manifest
from ssev_dbt.project.macro_calls import ProjectMacros
from ssev_dbt.sql.edits import text_diff

LISTED_MACROS = 40
_SIGNATURE = re.compile(r"macro\s+(\w+\s*\(.*?\))\s*-?%\}", re.DOTALL)


class Choice(Struct, frozen=True):
    reading: EditReading
    change: Change
    assumptions: tuple[str, ...]


class Choices(Struct, frozen=True):
    """A counted vote on one request."""

    request: str
    digests: dict[str, str]  # of the files that the changes were made to
    choices: tuple[Choice, ...]  # the winner first
    confidence: Confidence | None
    reason: str
    candidates: tuple[Attempt, ...]
    warnings: tuple[str, ...]
    declined: bool = False

    def votes_for(self, choice: Choice) -> tuple[Vote, ...]:
        replied = (it.generator for it in self.candidates if it.sql or it.status == "declined")
        return tuple(Vote(name, name in choice.reading.generators) for name in replied)


def vote(
    job: Job,
    manifest: Manifest,
    models: Sequence[ModelFile],
    tables: Sequence[str],
    runner: ModelRunner,
    request: str,
) -> Choices:
    task = Task("edit_system", macros=_listed(runner.macros, manifest))
    outcome = vote_on_changes(job, build_context(job.sources, request, tables), runner, task)
    choices, tally = [], outcome.tally
    for number, (group, members) in enumerate(zip(tally.ranking, outcome.readings, strict=True), 1):
        best = _smallest([it for it in members if isinstance(it, ChangeCandidate)], models)
        assert best.reply and best.result
        reading = EditReading(
            number,
            sql_diff(best.change, models),
            tuple(member.generator for member in members),
            tally.shares[group],
            best.result.row_count,
            best.reply.explanation,
        )
        choices.append(Choice(reading, best.change, best.reply.assumptions))
    doubts = [it for it in outcome.doubts[tally.ranking[0]] if it != WARNED] if choices else []
    counted = Choices(
        request,
        {model.file.name: digest(model.file.text) for model in models},
        tuple(choices),
        tally.confidence,
        " ".join(doubts) if choices else why_unanswered(outcome),
        attempts(job.weights, outcome),
        tuple(job.log.warnings),
        declined=any(candidate.declined for candidate in outcome.candidates),
    )
    if choices:
        job.cache.put(_key(models[0]), "", counted)
    return counted


def stored_vote(cache: Cache, model: ModelFile, request: str | None) -> Choices:
    stored: Choices | None = cache.get(_key(model), "", Choices)
    if stored is None or request not in (None, stored.request):
        message = f"No such edit of {model.name} is waiting."
        raise UsageError(message, "Ask for the change without --pick.")
    return stored


def picked(stored: Choices, number: int, models: Sequence[ModelFile]) -> Choice:
    if not 1 <= number <= len(stored.choices):
        raise UsageError(f"There is no reading {number}.", f"Pick 1 to {len(stored.choices)}.")
    choice = stored.choices[number - 1]
    now = {model.file.name: digest(model.file.text) for model in models}
    for path in (models[0].file.name, *choice.change.texts):
        if now.get(path) != stored.digests.get(path):
            raise UsageError(f"{path} has changed since the vote.", "Ask again without --pick.")
    return choice


def sql_diff(change: Change, models: Sequence[ModelFile]) -> str:
    files = (model.file for model in models if model.file.name in change.texts)
    return "\n".join(text_diff(file.text, change.texts[file.name], file.name) for file in files)


def _smallest(alike: list[ChangeCandidate], models: Sequence[ModelFile]) -> ChangeCandidate:
    """Of changes that give the same rows: the soundest, with the commonest column names."""
    names = Counter(frozenset(it.columns) for it in alike)

    def rank(it: ChangeCandidate) -> tuple[int, ...]:
        lines = sum(line[:1] in "+-" for line in sql_diff(it.change, models).split("\n"))
        return len(it.confirmed_errors), len(it.findings), -names[frozenset(it.columns)], lines

    return min(alike, key=rank)


def _listed(macros: ProjectMacros, manifest: Manifest) -> list[str]:
    """The project's own macros, those that its models call most first."""
    project = manifest.metadata.project_name
    used = Counter(id_ for node in manifest.relations for id_ in node.depends_on.macros or ())
    own = [m for m in macros.all if m.package_name == project and "__" not in m.name]
    own.sort(key=lambda macro: (-used[f"macro.{project}.{macro.name}"], macro.name))
    safe = (macro for macro in own if macros.only_writes_sql(macro.name))
    return [
        " ".join(f"{found[1]} {(macro.description or '')[:200]}".split())
        for macro in islice(safe, LISTED_MACROS)
        if (found := _SIGNATURE.search(macro.macro_sql))
    ]


def _key(model: ModelFile) -> str:
    return f"edits/{digest(model.id)}"
