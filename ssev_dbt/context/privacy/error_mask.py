"""Takes values out of a warehouse's error text, by keeping only words that can't be data."""

import re
from collections.abc import Iterable

_WORDS = """
a above access accept actual add added after against aggregate aggregated aggregates aggregation
alias aliases all allowed already also ambiguous an and another any appear appears applied are
argument arguments arithmetic array as at available bad be because been before begin between
bigint bignumeric binary bind binder binding bindings blob bool boolean both budget but by byte
bytea bytes call called calls can cancel canceled canceling cancelled candidate candidates cannot
case cast casting casts catalog change char character characters choose clause clauses coerce
column columns combine command compare compared comparison compatible compilation complete
condition constant contain contains context conversion convert converted correlated could cte
data database date datetime day decimal default defined definition denied destination detail did
different directly distinct divide division do does doesn double due duplicate during each either
element elements elimination empty encountered end entry enum error errors escape exact exceeded
exceeds except execution exist exists expected expects explicit expr expression expressions
failed failure false fewer field fields filter find float float64 following for format found from
function functions gb give given got group grouped grouping has have having here hint hugeint
id identifier if implicit implicitly important in incompatible incorrect index input inside
instead int int128 int16 int32 int64 int8 integer integer_literal internal intersect interval into
invalid is isn it item its join json jsonb keyword keys large larger least left less level limit
line list literal longer malformed many match matched matches matching mb mean meant memory
might mismatch missing misuse mix mm month more multiple must name named names near need needs
negative neither nested no non none nor not null number numeric object of on one only operand
operands operation operator operators or order out outer output over overflow overloads parameter
parameters parse parser parsing part partition passed past pattern perhaps permission please
position possible precision processing produced provided query question quotes ran range read real
recognized reference referenced references regular relation remove required requires resolve
result results return returned returns right row rows runtime s same scalar scan scanned schema
seconds select selected set should side signature signatures since single size smallint source
specified specifier specify sql ss statement stopped string string_literal strings struct
subqueries subquery such support supported syntax t table tables take takes target text than that
the there this time timed timeout timestamp timestamp_ltz timestamp_ntz timestamp_tz timestamptz
tinyint to token too true try type types ubigint unable unexpected union unique unknown unnest
unrecognized unsupported unterminated up use used user using uuid valid value values varchar
variant varying view was were when where which while will window with within without would wrong
year you your yyyy dd hh zero zone
"""
_ERROR_WORDS = frozenset(_WORDS.split())

MASK = "[masked]"
MAX_LENGTH = 2000

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""", re.DOTALL)
_LABELLED_VALUE = re.compile(
    r"""(?i)\b((?:value|string|date|time|timestamp|input): )(?!["'`])[^\n]+"""
)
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
    known = _ERROR_WORDS | set(_WORD.findall(sql.lower()))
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
        message = _LABELLED_VALUE.sub("\\1\0", _QUOTED.sub(keep_quoted, message))
    return re.sub(r"\0(?:\s+\0)*", MASK, _CHUNK.sub(keep_chunk, message))
