"""Reads from a question how its model is to be built, and warns of what we don't do."""

import re
from typing import Literal, get_args

from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.generate.request import Materialization, WriteOptions

# "Incremental revenue" is a measure, not a request for an incremental model.
_MEASURES = (
    r"revenues?|sales|lift|costs?|margins?|profits?|spend|gains?|growth|value|change|increase"
    r"|impact|conversions?|mrr|arr|roas"
)
_MATERIALIZED = r"\bmateriali[sz](?:e|ed|ation)\b(?:\s+(?:it|this|as|an?)\b|\s*[=:])*\s*['\"]?"
_OTHER_KIND = r"(?:materiali[sz]ed\s+view|dynamic\s+table|ephemeral)"
_ASKS_FOR: dict[Materialization, str] = {
    "incremental": r"(?<!\bnot )(?<!\bnon.)(?<!\bnot an )"
    rf"\b(?:in[ck]r[eé]ment(?:al|el+|iel+)\w*\b(?!\s+(?:{_MEASURES})\b)"
    r"|is_incremental|upsert|(?:append|insert|load|process)s?\s+only\s+(?:the\s+)?new"
    r"|only\s+(?:append|insert|load|process)s?\s+(?:the\s+)?new)",
    "table": rf"{_MATERIALIZED}table\b",
    "view": rf"(?!materiali[sz]ed\s+view){_MATERIALIZED}view\b|\bas\s+a\s+view\b",
}
_UNIT_TEST = r"(?<!\bno )(?<!\bwithout )(?<!\bwithout a )\bunit[\s-]?tests?\b"
_LOOK_BACK = (
    r"\b(\d{1,4})[\s-]*days?\s+(?:of\s+)?look[\s-]?back"
    r"|\blook(?:ing)?[\s-]?back\s+(?:window\s+)?(?:of\s+)?(\d{1,4})\s*days?"
)
# Each pattern asks for more than we write, and is paired with what the user must do.
_UNMET = (
    (
        rf"{_MATERIALIZED}{_OTHER_KIND}\b|\bas\s+an?\s+{_OTHER_KIND}\b|\bephemeral\s+model\b"
        r"|\bmateriali[sz]ed\s+view\b",
        "its materialization was not set from the question. Set `materialized` in its config",
    ),
    (r"\bmicro-?batch", "it does not use the microbatch strategy. Set that in its config"),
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


def with_requests(options: WriteOptions, question: str) -> WriteOptions:
    """The options, with what the question asks for where they say nothing."""
    if options.materialized not in (None, *get_args(Materialization)):
        message = f"{options.materialized!r} is no materialization that we write."
        raise UsageError(message, "Use view, table or incremental.")
    if options.kind == "analysis":
        if options.materialized or options.unit_test:
            raise UsageError("dbt neither builds nor tests an analysis.", "Use --as model.")
        return options
    is_model = options.kind or options.materialized or options.unit_test
    if not (is_model or _mentions_a_model(question)):
        return options
    asked = (kind for kind, pattern in _ASKS_FOR.items() if _search(pattern, question))
    days = _search(_LOOK_BACK, question)
    options = replace(
        options,
        materialized=options.materialized or next(asked, None),
        look_back_days=int(days[1] or days[2]) if days else options.look_back_days,
        unit_test=options.unit_test or bool(_search(_UNIT_TEST, question)),
    )
    kind: Literal["model"] | None = "model" if options.materialized or options.unit_test else None
    return replace(options, kind=options.kind or kind)


def unmet_requests(
    question: str, is_model: bool, materialized: Materialization | None = None
) -> list[str]:
    """A warning for each request for dbt config that a file built as `materialized` lacks."""
    if not (is_model or _mentions_a_model(question)):
        return []
    others = (
        (pattern, f"it is not {'' if kind == 'incremental' else 'set to be a '}{kind}. {how}")
        for kind, pattern in _ASKS_FOR.items()
        if kind != materialized
        for how in [f"In a dbt project, --as model --materialized {kind} writes such a model"]
    )
    return [
        f'You asked for "{" ".join(asked[0].split())}", but {instead}.'
        for pattern, instead in (*others, *_UNMET)
        if (asked := _search(pattern, question))
    ]


def _mentions_a_model(question: str) -> bool:
    """In any other question, these words are more likely about the data."""
    built = r"(?:,|\b(?:buil[dt]|load|refresh|update)\w*(?:\s+(?:it|them))?)\s+incrementally\W*$"
    return bool(_search(rf"materiali[sz]|\b(?:model|mart|dbt)\b|{built}", question))


def _search(pattern: str, question: str) -> re.Match[str] | None:
    return re.search(pattern, question, re.IGNORECASE)
