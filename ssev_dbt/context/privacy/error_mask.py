"""Takes values out of a warehouse's error text, by keeping only words that can't be data."""

import re
from collections.abc import Iterable

from ssev_dbt.context.privacy.error_words import ERROR_WORDS

MASK = "[masked]"
MAX_LENGTH = 2000

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""", re.DOTALL)
_ANNOUNCED = re.compile(r"""(?i)\b((?:value|string|date|time|timestamp|input): )(?!["'`])[^\n]+""")
_CHUNK = re.compile(r"\S+")
_PLAIN_MARKS = re.compile(r"""[\w"'`.,:;!?()\[\]<>=*+/|^{}-]*""")
_POSITION = re.compile(r"\[?\d{1,3}(?::\d{1,3})?\]?[:,.]?")
# Errors about the query's text, which quote names. Any other error may quote a value.
_ABOUT_NAMES = re.compile(
    r"""(?:Binder|Catalog|Parser)\ Error | SQL\ compilation\ error | syntax\ error
    | (?:column|relation|function|operator)\ [^\n]{0,200}(?:not\ exist|ambiguous|must\ appear)
    | no\ such\ (?:column|table|function) | ambiguous\ column | missing\ FROM-clause
    | Unrecognized\ name | No\ matching\ signature | Function\ not\ found | neither\ grouped
    | Cannot\ (?:access\ field|query\ over) | not\ found\ inside | misuse\ of""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_VALUES = re.compile(
    r"conver|cast|value:|invalid input|pars(?:e|ing)\b|range|recognized\b(?! name)"
)


def appears(text: str, sql: str) -> bool:
    """Whether the SQL holds the text, other than inside a longer word."""
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", sql))


def is_about_names(message: str) -> bool:
    """Whether the query was rejected before any row was read."""
    cause = _ABOUT_NAMES.search(message[:MAX_LENGTH])
    return cause is not None and not _ABOUT_VALUES.search(message[: cause.end()].lower())


def mask_values(message: str, sql: str, names: Iterable[str]) -> str:
    """`names` are the schema's and the dialect's. They pass only in an error about names.

    Nothing here looks for the value, so no quoting, cut or change of case can hide it.
    """
    message = message[:MAX_LENGTH]
    about_names = is_about_names(message)
    known = ERROR_WORDS | set(_WORD.findall(sql.lower()))
    if about_names:
        known |= set(_WORD.findall(" ".join(names).lower()))

    def keep_quoted(quoted: re.Match[str]) -> str:
        # A value can be an everyday word, so here it must be in the query, letter for letter.
        return quoted[0] if appears(quoted[2], sql) else f"{quoted[1]}\0{quoted[1]}"

    def keep_chunk(match: re.Match[str]) -> str:
        chunk = match[0]
        if chunk in sql.split() or (about_names and _POSITION.fullmatch(chunk)):
            return chunk
        rest = chunk.replace("\0", "")
        safe = _PLAIN_MARKS.fullmatch(rest) and known.issuperset(_WORD.findall(rest.lower()))
        return chunk if safe else "\0"

    if not about_names:
        message = _ANNOUNCED.sub("\\1\0", _QUOTED.sub(keep_quoted, message))
    return re.sub(r"\0(?:\s+\0)*", MASK, _CHUNK.sub(keep_chunk, message))
