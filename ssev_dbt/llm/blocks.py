"""Splits a reply into code and prose: at fences and tags, or by its words if it has neither.

This only finds the SQL. The guard decides whether it may run.
"""

import re
from typing import NamedTuple

_TAG = r"(?:(?:\w+:)?think|thinking|thoughts?|reasoning|reflection|scratchpad)"
# A tag with a quote beside it, or on a line that has opened a string, is data.
_THINKING_ENDS = re.compile(
    r"(?<!\w)'[^'\n]*'(?!\w)|"
    rf"(</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>)(?!%?')",
    re.IGNORECASE,
)
_THINKING_BEGINS = re.compile(rf"^[ \t]*(?:<{_TAG}>|\[THINK\]|◁think▷)", re.I | re.MULTILINE)
_FENCE = re.compile(r"`{3,}|｀{3,}|^[ \t]*~{3,}", re.MULTILINE)
_FENCE_OR_TAG = re.compile(
    rf"{_FENCE.pattern}|(?:^|(?<=[>:.]))[ \t]*"
    r"(?:<((?:final_|sql_)?(?:sql|query|answer)|code)(?:\s[^<>]{0,200})?>|\[(sql)\])(?!%?')",
    re.IGNORECASE | re.MULTILINE,
)
_NESTED = re.compile(r"(?:.{0,2000}?>)??\s?<(sql|query)>(.*)</\1>", re.IGNORECASE | re.DOTALL)
_CDATA = re.compile(r"\s*<!\[CDATA\[(.*)\]\]>\s*", re.DOTALL)
_QUOTE_MARK = re.compile(r"^[ \t]*> ?", re.MULTILINE)
_LANGUAGE = re.compile(
    r"[ \t]*(?:(?!select\b|with\b|from\b)\{?\.?(\w[\w+-]{0,40})"
    r"(?:[ \t]+\w+=[^\n]*|:[\w./-]+|[^\n{}]{0,200}\})?[ \t]*\r?\n|\n?(sql)\b)",
    re.IGNORECASE,
)


class ReplyBlock(NamedTuple):
    text: str
    language: str | None = None  # None outside a fence, "" in a fence that names none


def without_thinking(text: str) -> str:
    # Some chat templates put the opening tag in the prompt, so a lone closing tag counts.
    ends = [found for found in _THINKING_ENDS.finditer(text) if found[1]]
    rest = text[ends[-1].end() :] if ends else text
    if ends and not rest.strip():  # the answer may stand before the thinking
        before = text[: ends[0].start()]
        rest = before if _THINKING_BEGINS.search(before) else ""
    return _THINKING_BEGINS.split(rest, maxsplit=1)[0]


def blocks(text: str, openers: re.Pattern[str] = _FENCE_OR_TAG) -> list[ReplyBlock]:
    found: list[ReplyBlock] = []
    at = search = 0
    while opening := openers.search(text, max(at, search)):
        if opening.lastindex and _in_a_string(text, opening.start()):
            search = opening.end()
            continue
        found.append(ReplyBlock(text[at : opening.start()]))
        start = opening.end()
        if opening.lastindex:
            tag = opening[opening.lastindex]
            closing = re.compile(rf"(?:</{tag}>|\[/{tag}\])(?!%?')", re.I).search(text, start)
            end, at = closing.span() if closing else (len(text), len(text))
            inner = text[start:end]
            found += _within_tag(inner)
            continue
        language = ""
        if named := _LANGUAGE.match(text, start):
            language, start = (named[1] or named[2]).lower(), named.end()
        end, at = _fence_end(text, start, opening[0].strip())
        code = text[start:end]
        if text[max(0, opening.start() - 2) : opening.start()] == "> ":  # in a block quote
            code = _QUOTE_MARK.sub("", code)
        found.append(ReplyBlock(code, language))
    return [*found, ReplyBlock(text[at:])]


def _in_a_string(text: str, at: int) -> bool:
    line = text[max(0, at - 2000) : at].rpartition("\n")[2]
    return bool(re.search(r"(?<!\w)'", line)) and line.count("'") % 2 == 1


def _within_tag(text: str) -> list[ReplyBlock]:
    if "```" in text:
        return blocks(text, _FENCE)
    if nested := _NESTED.match(text.strip()):
        text = nested[2]
    literal = _CDATA.fullmatch(text)
    return [ReplyBlock(literal[1] if literal else text, "")]


def _fence_end(text: str, start: int, fence: str) -> tuple[int, int]:
    """The offsets of the end of the block's text, and of the text after its closing fence."""
    pattern = re.compile(rf"'[^'\n`]*(?:`[^'\n]*)?'|{fence[0]}{{3,}}")
    for mark in pattern.finditer(text, start):
        if mark[0].startswith(fence):
            # A fence that names a language opens the next block: this one was never closed.
            reopens = text[mark.end() : mark.end() + 3].lower() == "sql"
            # The first backtick may close a quoted name.
            quoted = mark[0] != fence and text.count("`", start, mark.start()) % 2
            return mark.start() + quoted, mark.start() if reopens else mark.end()
    return len(text), len(text)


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
    return _statement_start(text, 0)[0]


def statement_spans(text: str) -> list[tuple[int, int]]:
    """Where each run of statements starts and ends. Only prose separates two runs."""
    found, at = [], 0
    while at < len(text):
        opens, first_word = _statement_start(text, at)
        if not opens:
            # SQL may also follow a lead-in on the same line: "Here it is: select ...".
            line_end = _line_end(text, first_word)
            colon = re.compile(r":\**[ \t]|：\**[ \t]?").search(text, first_word, line_end)
            if not (colon and _statement_start(text[colon.end() : colon.end() + 200], 0)[0]):
                at = line_end + 1
                continue
            at = colon.end()
            first_word = at
        end = _statement_end(text, first_word)
        found.append((at, end))
        at = end
    return found


def _statement_start(text: str, at: int) -> tuple[bool, int]:
    start = _skip(_LEAD_IN, text, at)
    if not (opener := _OPENER.match(text, start)):
        return False, start
    line = text[start : _line_end(text, start)].partition(";")[0][:2000]
    if _ARTICLE.match(line):
        return False, start
    # "select count(*) from orders." is a query with a full stop; "Select a date." is not.
    return not _is_prose(line, strict=opener[0].lower() != "select" or "(" in line), start


def _statement_end(text: str, start: int) -> int:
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
    if line.startswith(("--", "/*")) or _statement_start(line, 0)[0]:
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
