"""Follow-ups: the answer that one builds on, and the one question that the two come to."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.answer import Answer
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.errors import QueryError, UsageError
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.llm.reply import Reply
from ssev_dbt.project.compiled import plain_sql
from ssev_dbt.project.evidence import saved_answers
from ssev_dbt.project.project import Project
from ssev_dbt.sql.guard import Guard

_CACHE_NAME = "last-answer"
_THEN = re.compile(r"(?:\n|; )then: ")
_NUMBER = re.compile(r"\d+")


class LastAnswer(Struct, frozen=True):
    """What a follow-up builds on. It holds no rows."""

    question: str
    sql: str  # empty after a split, where building on one reading would settle it unasked
    name: str | None = None  # where it is saved

    @classmethod
    def of(cls, answer: Answer) -> "LastAnswer":
        if not answer.readings:
            raise UsageError("That question has no answer to build on.", "Ask a whole question.")
        dbt_sql = answer.readings[0].dbt_sql
        sql = "" if answer.status == "split" else plain_sql(dbt_sql) or dbt_sql
        return cls(answer.question, sql, answer.name)

    def followed_by(self, follow_up: str) -> str:
        """The prompt calls the last line the follow-up."""
        return f"{self.question}\nthen: {' '.join(follow_up.split())}"

    def candidate(self, guard: Guard) -> Candidate | None:
        """Its query, not run again. None if the project has changed so that it is refused."""
        try:
            return Candidate("", self.sql, guard.admit(self.sql)) if self.sql else None
        except QueryError:
            return None


def remember_answer(cache: Cache, answer: Answer) -> None:
    """A question that got no answer leaves the one before it in place."""
    if answer.readings:
        cache.put(_CACHE_NAME, "", LastAnswer.of(answer))


def restore_last_answer(cache: Cache, last: LastAnswer | None) -> None:
    if last:
        cache.put(_CACHE_NAME, "", last)
    else:
        cache.drop(_CACHE_NAME)


def last_answer(project: Project) -> LastAnswer:
    """If its file was edited by hand since, the edited query is the one to build on."""
    last: LastAnswer | None = project.cache.get(_CACHE_NAME, "", LastAnswer)
    if last is None:
        hint = "Ask a whole question, or first run `dbt-ssev show NAME` to build on a saved one."
        raise UsageError("This project has no last answer to continue.", hint)
    saved = saved_answers(project, {}) if last.name else []
    edited = (plain_sql(each.sql) for each in saved if each.name == last.name and each.stale)
    return replace(last, sql=next(edited, None) or last.sql)


def with_restatement(reply: Reply, question: str, is_follow_up: bool) -> Reply:
    """A restatement counts only for a follow-up, and only if it keeps the follow-up's numbers."""
    numbers = set(_NUMBER.findall(last_follow_up(question)))
    is_faithful = is_follow_up and numbers <= set(_NUMBER.findall(reply.restated))
    return reply if is_faithful else replace(reply, restated="")


def last_follow_up(question: str) -> str:
    """Empty unless the question ends in a follow-up that was not restated."""
    parts = _THEN.split(question)
    return parts[-1] if len(parts) > 1 else ""


def whole_question(question: str, backers: Iterable[Candidate]) -> str:
    """As a generator of the winning query restated it, or else the two parts on one line."""
    restated = (backer.reply.restated for backer in backers if backer.reply)
    earlier, _, follow_up = question.rpartition("\n")
    joined = f"{earlier.rstrip('?.; ')}; {follow_up}" if earlier else question
    return next(filter(None, restated), joined)
