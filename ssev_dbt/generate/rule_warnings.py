"""What an answer says about business rules: those not sent, and those not checked."""

import re
from collections.abc import Sequence
from textwrap import shorten

from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.context.rules import RULE_CHARS, named_definitions, rules_left_out
from ssev_dbt.core.settings import Settings
from ssev_dbt.core.wording import counted
from ssev_dbt.generate.candidate import Candidate

_QUOTED_CHARS = 80


def not_sent(settings: Settings, context: PromptContext) -> list[str]:
    """A warning, if the prompt lacks any rule."""
    rules = rules_left_out(_asked(context), context.rules, settings)
    if not rules:
        return []
    return [
        f"The prompt leaves out {counted(len(rules), 'rule')} of ssev.yml, such as "
        f"{_quoted(rules[-1])}: it holds {RULE_CHARS:,} characters of them. Shorten the rules, "
        "or move definitions to `terms`, which are sent only when a question uses them."
    ]


def not_checked(settings: Settings, context: PromptContext) -> list[str]:
    """A warning for each definition that the answer rests on, since no check reads one."""
    return [
        f"The query was not checked against {_quoted(each)}, which the question names."
        for each in _named(settings, context)
    ]


def unchecked_rules(
    settings: Settings, context: PromptContext, backers: Sequence[Candidate]
) -> tuple[str, ...]:
    """Those that the question names, and those that the winners say that they followed."""
    said = " ".join(backer.reply.prose for backer in backers if backer.reply)
    numbers = {int(number) for number in re.findall(r"\bR(\d{1,4})\b", said)}
    cited = (rule for number, rule in enumerate(context.rules, 1) if number in numbers)
    return tuple(dict.fromkeys((*_named(settings, context), *cited)))


def _named(settings: Settings, context: PromptContext) -> list[str]:
    return named_definitions(_asked(context), context.catalog, settings)


def _asked(context: PromptContext) -> str:
    """In the repair of a file, the question is only our own wording of the task."""
    return "" if context.is_own_sql else context.question


def _quoted(rule: str) -> str:
    return f'"{shorten(rule, _QUOTED_CHARS, placeholder="...")}"'
