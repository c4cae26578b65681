"""Warnings about what an answer leaves undone: business rules that no prompt held."""

from ssev_dbt.context.conditions import quoted
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.context.rules import RULE_CHARS, rules_left_out
from ssev_dbt.core.settings import Settings
from ssev_dbt.core.wording import counted


def unsent_rule_warnings(settings: Settings, context: PromptContext) -> list[str]:
    """A warning, if the prompt lacks any rule."""
    rules = rules_left_out(_users_question(context), context.rules, settings)
    if not rules:
        return []
    return [
        f"The prompt leaves out {counted(len(rules), 'rule')} of ssev.yml, such as "
        f"{quoted(rules[-1])}: it holds {RULE_CHARS:,} characters of them. Shorten the rules, "
        "or move definitions to `terms`, which are sent only when a question uses them."
    ]


def _users_question(context: PromptContext) -> str:
    """Empty when a file is repaired, where the question is our own wording of the task."""
    return "" if context.is_own_sql else context.question
