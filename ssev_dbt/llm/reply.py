"""Finding the SQL in a model's reply, and what the model said about it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.understanding import Understanding
from ssev_dbt.llm.blocks import (
    ReplyBlock,
    blocks,
    opens_statement,
    statement_spans,
    without_thinking,
)
from ssev_dbt.llm.statements import (
    OtherReading,
    take_look,
    take_other_reading,
    take_restatement,
    take_sureness,
    take_translation,
    take_understanding,
)

MAX_REPLY_CHARS = 500_000
MAX_REMARK_CHARS = 600
MAX_REMARKS = 8

_SQL_LANGUAGE = re.compile(r"sql|duckdb|postgres|snowflake|bigquery|redshift|jinja|dbt")
_LABEL = re.compile(
    r"[\s>#*_`•-]*(?:\d+[.)][\s*_]*)?(?:(?P<explanation>explanation)|(?P<assumption>assumption)"
    r"|(?P<ambiguity>ambigu)|(?P<not_in_project>not[ _]in[ _]project))"
    r"(?:s|ous|ity|ities)?(?: \d+)?[*_` ]*(?::[*_`]*|[-–—.] |\.?$)\s*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_NOTHING = re.compile(
    r"\W*(?:none|n/?a|nothing|not applicable|no"
    r"|(?:there (?:is|are) )?no (?:\w+ )?(?:assum|ambig)\w+)"
    r"(?: (?:is|are|was|were|made|needed|required|necessary|identified|found|here))*"
    r"\W*(?:$|[.|(;—–]| -)|\W*$|term \| reading taken",
    re.IGNORECASE,
)
_FINAL = re.compile(r"\b(?:final|corrected|fixed|revised)\b", re.IGNORECASE)
_ASIDE = re.compile(
    r"\b(?:alternative(?:ly)?|(?:can|could) also|if you (?:\w+ )?(?:want|need|prefer|meant?)"
    r"|to (?:verify|check|test)|(?:sample|example|expected) (?:output|result|data)s?"
    r"|for example|(?:do not|don't|never) (?:write|use)|^\W*(?:output|result)s?(?=\W*$))\b",
    re.IGNORECASE,
)
_DEFINITION = re.compile(
    r"\s*(?:create\s+table\s[^(]*(?<!as )\(|insert\s[^;]*\bvalues\b)", re.IGNORECASE
)
_SQL_KEY = re.compile(r"(?:final|generated|corrected)?(?:sql(?:query|code|statement)?|query)")
_MAX_JSON_DEPTH = 5
_JSON_START = re.compile(r'\{\s*"')
_END_OF_TURN = re.compile(r"(?:<\|\w{1,30}\|>|</s>|<end_of_turn>)\s*\Z")
_CLAUSE = re.compile(
    r"\s*(?:where|and|or|having|qualify|limit|(?:group|order)\s+by|(?:\w+\s+)?join)\s", re.I
)
# What starts a query straight after a quote or a tag is SQL, in a wrapper that we don't know.
_WRAPPED = re.compile(
    r"""(["'“]{1,3}|\*\*|>)(?:\\n|\n)?((?:select\s[^.\n]|with\s+\w+\s+as\s*\()[\s\S]*)""", re.I
)
_INLINE = re.compile(r"`((?:select|with)\s[^`]+)`", re.IGNORECASE)


class Reply(Struct, frozen=True):
    sql: str | None = None  # as written, and not yet checked; None for prose
    prose: str = ""  # what stands outside the SQL and the model's thinking
    explanation: str = ""
    assumptions: tuple[str, ...] = ()
    ambiguities: tuple[str, ...] = ()  # each "term | reading taken | other reading", if obeyed
    unanswerable: bool = False  # the project lacks the data; `explanation` says why
    understood: Understanding | None = None
    sure: bool | None = None  # None where the model did not say
    why_unsure: str = ""
    look: str = ""  # what it asks to look up with tools
    other_reading: OtherReading | None = None
    restated: str = ""  # a follow-up, as a question that stands on its own
    in_english: str = ""  # the question, if it is in another language


def read_reply(text: str) -> Reply:
    if len(text) > MAX_REPLY_CHARS:
        return Reply(prose=f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters.")
    text = without_thinking(_END_OF_TURN.sub("", text.replace("\r\n", "\n").lstrip("\ufeff")))
    if not _from_json(text):
        text = _with_line_breaks(text)
    other, text = take_other_reading(text)
    understood, text = take_understanding(text)
    sure, why_unsure, text = take_sureness(text)
    look, text = take_look(text)
    restated, text = take_restatement(text)
    in_english, text = take_translation(text)
    return replace(
        _query_and_remarks(text),
        understood=understood,
        restated=_one_line(restated) if len(restated) <= MAX_REMARK_CHARS else "",
        in_english=_one_line(in_english) if len(in_english) <= MAX_REMARK_CHARS else "",
        sure=sure,
        why_unsure=_one_line(why_unsure),
        look="" if _NOTHING.match(look) else _one_line(look),
        other_reading=other and replace(other, meaning=_one_line(other.meaning)),
    )


def _query_and_remarks(text: str) -> Reply:
    parts = [piece for block in _from_json(text) or blocks(text) for piece in _classify(block)]
    if not any(part.language == "sql" for part in parts):
        parts = [piece for part in parts for piece in _find_unfenced_sql(part)]
    if not any(part.language == "sql" for part in parts):
        parts = [piece for part in parts for piece in _find_wrapped_sql(part)]
    prose = "\n".join(p.text.strip() for p in parts if p.language != "sql" and p.text.strip())
    remarks = _remarks(prose)
    sql = _final_query(parts)
    # With a reason for "Not in project", any SQL is a placeholder. Without one, the model may
    # only have copied the label from the prompt, so its SQL counts.
    if remarks.get("not_in_project") or ("not_in_project" in remarks and not sql):
        return Reply(
            prose=prose, explanation=" ".join(remarks["not_in_project"]), unanswerable=True
        )
    return Reply(
        sql=sql,
        prose=prose,
        explanation=" ".join(remarks.get("explanation", ()))[:MAX_REMARK_CHARS],
        assumptions=tuple(remarks.get("assumption", ())),
        ambiguities=tuple(remarks.get("ambiguity", ())),
    )


def _classify(block: ReplyBlock) -> list[ReplyBlock]:
    """Sets a fenced block's language to "sql", "broken" (meant as SQL) or "other"."""
    if block.language is None:
        return [block]
    if fields := _from_json(block.text):
        return fields
    lines = block.text.split("\n")
    # Models often write the labelled lines inside the block, or never close it.
    end = next((i for i, line in enumerate(lines) if _is_remark(line)), len(lines))
    code, after = "\n".join(lines[:end]), ReplyBlock("\n".join(lines[end:]))
    if opens_statement(code):
        return [ReplyBlock(code, "sql"), after]
    if _SQL_LANGUAGE.search(block.language) and re.sub(r"--.*|\s", "", code):
        return [ReplyBlock(code, "broken"), after]
    return [ReplyBlock(re.sub(r"(?m)^[ \t]*--", "", code), "other"), after]


def _is_remark(line: str) -> bool:
    return ":" in line and "::" not in line and "--" not in line and bool(_LABEL.match(line))


def _with_line_breaks(text: str) -> str:
    """A reply on one line whose line breaks were escaped, unless its strings hold escapes too."""
    strings = re.findall(r"""'[^']*'|"[^"]*"|\$\$.*""", text)
    if "\n" in text.strip() or any("\\" in each for each in strings):
        return text
    return re.sub(r"(?:\\r)?\\n", "\n", text)


def _from_json(text: str) -> list[ReplyBlock]:
    try:
        return _json_blocks(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        return []


def _json_blocks(value: Any, depth: int = 0) -> list[ReplyBlock]:
    if depth > _MAX_JSON_DEPTH:
        return []
    if isinstance(value, list):
        return [block for item in value for block in _json_blocks(item, depth + 1)]
    found = []
    for key, item in value.items() if isinstance(value, dict) else ():
        name = key.lower().replace("_", "")
        holds_sql = _SQL_KEY.fullmatch(name)
        if holds_sql and isinstance(item, list) and all(isinstance(it, str) for it in item):
            item = "\n".join(item)
        if isinstance(item, str) and (holds_sql or (name == "answer" and opens_statement(item))):
            found += (
                blocks(item) if "```" in item else [ReplyBlock(item, "sql")] * bool(item.strip())
            )
        elif inner := _json_blocks(item, depth + 1):
            found += inner
        elif item:
            items = item if isinstance(item, list) else [item]
            found += [ReplyBlock(f"{key}: {each}", "other") for each in items]
    return found


def _find_unfenced_sql(block: ReplyBlock) -> Iterator[ReplyBlock]:
    text, at = block.text, 0
    if block.language == "broken":  # run it, to get the warehouse's error message
        yield ReplyBlock(text, "sql")
        return
    spans = []
    if block.language is None:
        spans = statement_spans(text) or [
            found.span(1)
            for found in _INLINE.finditer(text)
            if re.search(r"\bfrom\b", found[1], re.IGNORECASE) or found[0] == text.strip()
        ]
    for start, end in spans:
        yield ReplyBlock(text[at:start])
        yield ReplyBlock(text[start:end], "sql")
        at = end
    yield ReplyBlock(text[at:], block.language)


def _find_wrapped_sql(block: ReplyBlock) -> list[ReplyBlock]:
    """Finds SQL inside quotes, an unknown tag or JSON, so that it is not taken for a refusal."""
    text = block.text
    if start := _JSON_START.search(text):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            return [ReplyBlock(text[: start.start()]), *_json_blocks(value), ReplyBlock(text[end:])]
    found = _WRAPPED.search(text)
    if not (found and opens_statement(found[2]) and re.search(r"\bfrom\b", found[2], re.I)):
        return [block]
    if found.start() and text[found.start() - 1] == " " and text[found.start() - 2].isalpha():
        return [block]  # quoted in a sentence
    code = found[2].rstrip()
    if code.endswith(found[1]) and code.count(found[1]) == 1:
        return [ReplyBlock(text[: found.start()]), ReplyBlock(code.removesuffix(found[1]), "sql")]
    # Where it ends is unclear, or it was cut off. With the wrapper on, it can't run in part.
    return [ReplyBlock(text[found.start() :], "sql")]


def _final_query(parts: list[ReplyBlock]) -> str | None:
    """The last query, passing over table definitions and those introduced as alternatives."""
    ranked: list[tuple[tuple[bool, bool, int], str]] = []
    lead_in = ""
    for part in parts:
        if part.language == "sql":
            aside = bool(ranked and _ASIDE.search(lead_in) and not _FINAL.search(lead_in))
            rank = (not _DEFINITION.match(part.text), not aside, len(ranked))
            ranked.append((rank, part.text.strip()))
            lead_in = ""
        elif ranked and _continues(part, lead_in, ranked[-1][1]):
            # The query alone would run, and lack this clause. As two statements it is sent back.
            ranked[-1] = ranked[-1][0], f"{ranked[-1][1]}\n;\n{part.text.strip()}"
        elif part.text.strip():
            lead_in = part.text.strip().rpartition("\n")[2]
    return max(ranked)[1] if ranked else None


def _continues(part: ReplyBlock, lead_in: str, sql: str) -> bool:
    """Whether a block adds a clause to the query before it, and does not quote or offer one."""
    if part.language != "broken" or not _CLAUSE.match(part.text):
        return False
    offered = _ASIDE.search(lead_in) or re.search(r"\b(?:if|to|optional\w*)\b", lead_in, re.I)
    clause = "".join(part.text.lower().split()).rstrip(";")
    return not offered and clause not in "".join(sql.lower().split())


def _one_line(remark: str) -> str:
    remark = "".join(c for c in " ".join(remark.split()) if c.isprintable()).replace("**", "")
    return remark[:MAX_REMARK_CHARS].strip()


def _remarks(prose: str) -> dict[str, list[str]]:
    """The labelled lines, by the name of their group in `_LABEL`."""
    found: dict[str, list[str]] = {}
    heading = None  # a label with nothing after it takes the lines below
    for line in prose.split("\n"):
        if label := _LABEL.match(line[: MAX_REMARK_CHARS * 2]):
            kind, remark = str(label.lastgroup), label.string[label.end() :]
            heading, listed = None if remark.strip() else kind, False
        elif heading and line.strip():
            bullet = _BULLET.match(line)
            if listed and not bullet:
                heading = None
                continue
            kind, remark, listed = heading, line[bullet.end() if bullet else 0 :], True
        else:
            continue
        remark = _one_line(remark)
        if kind == "not_in_project" and remark.strip("<>.").lower() in ("", "reason"):
            found.setdefault(kind, [])
        elif not _NOTHING.match(remark):
            remarks = found.setdefault(kind, [])
            if remark not in remarks and len(remarks) < MAX_REMARKS:
                remarks.append(remark)
    return found
