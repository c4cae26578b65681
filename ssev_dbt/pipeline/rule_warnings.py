"""What an answer owns up to about business rules: those not sent, and those not checked."""

import re
from collections.abc import Sequence
from textwrap import shorten

from ssev_dbt.context.briefing import Briefing
from ssev_dbt.context.meaning import RULE_CHARS, left_out, named_definitions
from ssev_dbt.core.wording import counted
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.job import Job

_QUOTED_CHARS = 80


def not_sent(job: Job, briefing: Briefing) -> list[str]:
    """A warning, if the prompt lacks any rule."""
    rules = left_out(_asked(briefing), briefing.rules, job.settings)
    if not rules:
        return []
    return [
        f"The prompt leaves out {counted(len(rules), 'rule')} of ssev.yml, such as "
        f"{_quoted(rules[-1])}: it holds {RULE_CHARS:,} characters of them. Shorten the rules, "
        "or move definitions to `terms`, which are sent only when a question uses them."
    ]


def not_checked(job: Job, briefing: Briefing) -> list[str]:
    """A warning for each definition that the answer rests on, since no check reads one."""
    return [
        f"The query was not checked against {_quoted(each)}, which the question names."
        for each in _named(job, briefing)
    ]


def unchecked_rules(job: Job, briefing: Briefing, backers: Sequence[Candidate]) -> tuple[str, ...]:
    """Those that the question names, and those that the winners say that they followed."""
    said = " ".join(backer.reply.prose for backer in backers if backer.reply)
    numbers = {int(number) for number in re.findall(r"\bR(\d{1,4})\b", said)}
    cited = (rule for number, rule in enumerate(briefing.rules, 1) if number in numbers)
    return tuple(dict.fromkeys((*_named(job, briefing), *cited)))


def _named(job: Job, briefing: Briefing) -> list[str]:
    return named_definitions(_asked(briefing), job.catalog, job.settings)


def _asked(briefing: Briefing) -> str:
    """In the repair of a file, the question is only our own wording of the task."""
    return "" if briefing.is_own_sql else briefing.question


def _quoted(rule: str) -> str:
    return f'"{shorten(rule, _QUOTED_CHARS, placeholder="...")}"'
