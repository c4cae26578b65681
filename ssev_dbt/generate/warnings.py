"""Warnings about what an answer leaves undone: business rules, and requests for dbt config."""

import re

from ssev_dbt.context.conditions import quoted
from ssev_dbt.context.prompts import PromptContext
from ssev_dbt.context.rules import RULE_CHARS, rules_left_out
from ssev_dbt.core.settings import Settings
from ssev_dbt.core.wording import counted

# "Incremental revenue" is a measure, not a request for an incremental model.
_MEASURES = (
    r"revenues?|sales|lift|costs?|margins?|profits?|spend|gains?|growth|value|change|increase"
    r"|impact|conversions?|mrr|arr|roas"
)
_KIND = r"(?:materiali[sz]ed\s+view|dynamic\s+table|table|view|ephemeral)"
# We write only a SELECT. Each pattern asks for more, and is paired with what the user must do.
_REQUESTS = (
    (
        r"\b(?:in[ck]r[eé]ment(?:al|el+|iel+)\w*\b"
        rf"(?!\s+(?:{_MEASURES})\b)|is_incremental|micro-?batch|upsert"
        r"|(?:append|insert|load|process)s?\s+only\s+(?:the\s+)?new"
        r"|only\s+(?:append|insert|load|process)s?\s+(?:the\s+)?new)",
        "it is not incremental, and each build reads every row. Add an is_incremental() filter "
        "and `materialized: incremental` by hand",
    ),
    (
        rf"\bmateriali[sz](?:e|ed|ation)\b(?:\s+(?:it|this|as|an?)\b|\s*[=:])*\s*['\"]?{_KIND}\b"
        rf"|\bas\s+an?\s+(?!table){_KIND}\b|\bephemeral\s+model\b",
        "its materialization was not set from the question. Set `materialized` in its config",
    ),
    (
        r"\b(?:dbt\s+snapshot|as\s+a\s+snapshot|scd[\s-]*(?:type[\s-]*)?2|slowly[\s-]changing)\b",
        "it is not a snapshot, and keeps no history of its own. Write a dbt snapshot for that",
    ),
    (
        r"\b(?:(?:table|model|mart)\W+(?:partition|cluster)ed\s+(?:by|on)|partition_by|cluster_by"
        r"|with\s+an\s+index\s+on)\b",
        "no partition, cluster or index was set. Add it to its config",
    ),
    (
        r"\b(?:enforced?\s+(?:an?\s+|the\s+|its\s+)?contract|contract\s+enforced)\b",
        "it has no contract. Add `contract` and each `data_type` to its YAML",
    ),
    (r"\bpython\s+model\b", "it is SQL, not a Python model"),
)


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


def unmet_requests(question: str, is_model: bool) -> list[str]:
    """A warning for each request for dbt config.

    In a question that mentions no model, these words are more likely about the data.
    """
    if not (
        is_model or re.search(r"materiali[sz]|\b(?:model|mart|dbt)\b", question, re.IGNORECASE)
    ):
        return []
    return [
        f'You asked for "{" ".join(asked[0].split())}", but {instead}.'
        for pattern, instead in _REQUESTS
        if (asked := re.search(pattern, question, re.IGNORECASE))
    ]
