"""Telling SQL from prose where a reply has no fence round it. It finds; only the guard judges."""

import re

_NAME = r"""(?:\w+|"[^"\n]{1,200}"|`[^`\n]{1,200}`)"""
_OBJECT = r"(?:table|view|schema|database|index|function|macro|sequence|role|user|secret)\b"
_TARGET = r"""[\w."`{-]{1,200}"""
_ENDS = r"[ \t]*(?:;|$)"
# Each opener needs enough of its grammar to set it apart from a sentence with the same first word.
_OPENER = re.compile(
    rf"""select\b(?!:)
    | with\s+(?:recursive\s+)?{_NAME}\s*(?:\([^()]{{0,2000}}\)\s*)?
        as\s*(?:not\s+)?(?:materialized\s*)?\(
    | from\s+{_TARGET}(?:\s+(?:select|where|limit|group\s+by|order\s+by)\b|{_ENDS})
    | values\s*\( | (?:un)?pivot\s+{_TARGET}\s+on\b | \{{[{{%\#]
    | (?:insert|merge|replace)\s+(?:or\s+\w+\s+|overwrite\s+)?into\s | delete\s+from\s
    | update\s+{_TARGET}\s+(?:(?:as\s+)?\w+\s+)?set\s
    | (?:create|drop|alter|truncate)\s+
        (?:(?:or|replace|temp|temporary|materialized|unique)\s+){{0,4}}{_OBJECT}
    | (?:grant|revoke)\s+(?:all|select|insert|update|delete|usage)\b
    | copy\s+(?:\(|into\s|{_TARGET}\s+(?:to|from)\s) | (?:attach|export|import)\s+(?:'|database\s)
    | set\s+{_TARGET}\s*= | (?:call|pragma)\s+{_TARGET}\s*[(=]
    | explain\s+(?:analyze\s+)?(?:select|insert|update|delete)\b
    | (?:truncate|pragma|install|load|use|describe|summarize|show|detach)\s+{_TARGET}(?<!\.){_ENDS}
    | (?:begin|commit|rollback|vacuum|checkpoint)(?:\s+\w+)?\s*;""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_LEAD_IN = re.compile(rf"(?:[\s(\u200b-\u200f\u2060\ufeff]|{_COMMENT})*", re.DOTALL)
_GAP = re.compile(rf"(?:[\s;]|{_COMMENT})*", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\'(?=\w)|\\\\|\\)*'?|"[^"]*"?|`[^`]*`?|\$\$.*?(?:\$\$|\Z)"""
_TOKEN = re.compile(rf"{_COMMENT}|{_QUOTED}|&#?\w+;|\w+|\n|\S", re.DOTALL)
_KEYWORDS = frozenset(
    """all and anti any array as asc asof at between by case cast collate cross current day desc
    distinct else end escape except exclude exists false fetch filter first following for from full
    group having ilike in inner intersect interval into is join last lateral left like limit minus
    month natural not null nulls offset on only or order outer over partition pivot preceding
    qualify range recursive regexp right rlike row rows select semi set similar tablesample then
    time top true unbounded union unnest unpivot using values when where window with year zone
    delete insert update table returning distinctrow div mod glob""".split()  # noqa: SIM905
)
# A line that ends in one of these can't be the last of a statement.
_UNFINISHED = frozenset(
    """, + - / = < > | select from where and or on join by as when then else having distinct union
    all with not in""".split()  # noqa: SIM905
)
_SENTENCE_END = re.compile(r"[^\W\d][.!?:]\**$")
_MARKUP = re.compile(
    r"#|\*\*|[*-] [A-Z]|\d+\. |\|(?!\|)|[A-Za-z][\w ]{0,30}:(?!:)\**(?:\s|$)|</?\w+>"
)
_ARTICLE = re.compile(r"select\s+(?:the|an|your|which|one|a(?=\s+(?!from\b|as\b)\w+\s+\w))\s", re.I)


def opens_statement(text: str) -> bool:
    """Whether `text` starts, after any comments and parentheses, like a statement or Jinja."""
    return _opening(text, 0)[0]


def statements(text: str) -> list[tuple[int, int]]:
    """Where each run of statements starts and ends. Only prose parts two runs."""
    found, at = [], 0
    while at < len(text):
        opens, first_word = _opening(text, at)
        if not opens:
            # SQL may also follow a lead-in on the same line: "Here it is: select ...".
            line_end = _line_end(text, first_word)
            colon = re.compile(r":\**[ \t]|：\**[ \t]?").search(text, first_word, line_end)
            if not (colon and _opening(text[colon.end() : colon.end() + 200], 0)[0]):
                at = line_end + 1
                continue
            at = colon.end()
            first_word = at
        end = _end(text, first_word)
        found.append((at, end))
        at = end
    return found


def _opening(text: str, at: int) -> tuple[bool, int]:
    start = _skip(_LEAD_IN, text, at)
    if not (opener := _OPENER.match(text, start)):
        return False, start
    line = text[start : _line_end(text, start)].partition(";")[0][:2000]
    if _ARTICLE.match(line):
        return False, start
    # "select count(*) from orders." is a query with a full stop; "Select a date." is not.
    return not _is_prose(line, strict=opener[0].lower() != "select" or "(" in line), start


def _end(text: str, start: int) -> int:
    depth, last, resume = 0, "", start
    while token := _TOKEN.search(text, resume):
        word, resume = token[0], token.end()
        if word == ";":
            following = _skip(_GAP, text, resume)
            if _prose_follows(text, following):
                return resume
            resume, last = following, ""
        elif word == "\n":
            following = resume = _skip(re.compile(r"\s*"), text, resume)
            complete = depth <= 0 and last not in _UNFINISHED
            if complete and _prose_follows(text, following):
                return token.start()
        elif not word.startswith(("--", "/*")):
            depth += (word == "(") - (word == ")")
            last = word.lower()
    return len(text)


def _prose_follows(text: str, at: int) -> bool:
    # In doubt, keep the line: a query that fails is repaired, one that lost its WHERE is not.
    line = text[at : min(_line_end(text, at), at + 2000)]
    if line.lower().startswith("not in project"):
        return True
    if line.startswith(("--", "/*")) or _opening(line, 0)[0]:
        return False
    first = re.match(r"\w*", line)
    continues = bool(first and first[0].lower() in _KEYWORDS)
    is_markup = _MARKUP.match(line) or (line.rstrip().endswith("。") and not line[0].isascii())
    return (not continues and bool(is_markup)) or _is_prose(line, strict=continues)


def _is_prose(line: str, strict: bool) -> bool:
    """SQL never has many plain words in a row, and doesn't end as a sentence does."""
    run = longest = 0
    code = re.sub(r"(?<=[a-z])'(?=(?:s|t|ll|re|ve|m|d)\b)", "", line)
    words = [word for word in _TOKEN.findall(code) if not word.startswith(("--", "/*"))]
    for word in words:
        plain = word.isalpha() and word.lower() not in _KEYWORDS
        run = run + 1 if plain else 0
        longest = max(longest, run)
    ends_a_sentence = bool(_SENTENCE_END.search("".join(words[-4:])))
    if strict:
        return longest >= 5 or (ends_a_sentence and longest >= 3)
    return longest >= 4 or ends_a_sentence


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
