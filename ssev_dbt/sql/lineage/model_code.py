"""Turns a model's Jinja into SQL with holes in it, good enough to follow columns through."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ssev_dbt.sql.jinja import CALL, Ref, read_call, without_config

HOLE = re.compile(r"jinja_(\d+)_hole", re.IGNORECASE)
_MAX_BRANCHES = 8
_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\})", re.DOTALL)
_READS_NO_COLUMN = re.compile(
    r"(?:\w+\.)?(?:var|env_var|current_timestamp\w*|now|today|run_started_at|invocation_id)\b"
    r"|target\.|this\b"
)
_STAND_INS = (
    (re.compile(r"(?:\w+\.)?type_\w+\("), "varchar"),
    (re.compile(r"dbt_utils\.group_by\("), "group by 1"),
    (re.compile(r"dbt_utils\.star\((?!.*(?:prefix|suffix))", re.DOTALL), "*"),
)
_SILENT_BLOCKS = ("set", "call", "macro")


@dataclass(frozen=True)
class Hole:
    ref: Ref | None
    words: frozenset[str]  # that may be the names of columns
    reads_columns: bool


@dataclass(frozen=True)
class Reading:
    sql: str
    holes: tuple[Hole, ...]
    dropped_macros: bool = False


def readings(code: str) -> Iterator[list[Reading]]:
    """For each way through the code's `if` blocks, the readings to try in turn."""
    pieces = _TAG.split(without_config(code))
    seen = set()
    for branch in range(_MAX_BRANCHES):
        kept = tuple(_follow(pieces, branch))
        if kept in seen:
            return
        seen.add(kept)
        yield _attempts(kept)


def _follow(pieces: list[str], branch: int) -> Iterator[str]:
    """The text and expressions met by taking this branch of every `if`, or else its last."""
    blocks: list[tuple[str, list[list[str]]]] = [("", [[]])]
    for piece in pieces:
        statement = re.match(r"\{%[-+]?\s*(\w+)", piece)
        word = statement[1] if statement else None
        if word is None:
            blocks[-1][1][-1].append(piece)
        elif word == "if" or (word in _SILENT_BLOCKS and not (word == "set" and "=" in piece)):
            blocks.append((word, [[]]))
        elif word in ("elif", "else") and blocks[-1][0] == "if":
            blocks[-1][1].append([])
        elif word == f"end{blocks[-1][0]}" and len(blocks) > 1:
            kind, branches = blocks.pop()
            if kind == "if":
                blocks[-1][1][-1] += branches[min(branch, len(branches) - 1)]
    yield from blocks[0][1][0]


def _attempts(pieces: tuple[str, ...]) -> list[Reading]:
    holes: list[Hole] = []
    sql = "".join(_fill(piece, holes) if piece.startswith("{{") else piece for piece in pieces)

    # A macro on a line of its own may bring its own commas, or be a whole clause.
    def drop(line: re.Match[str]) -> str:
        is_table = holes[int(line[1])].ref or re.search(
            r"(?:from|join)\s*$", sql[max(0, line.start() - 200) : line.start()], re.IGNORECASE
        )
        return line[0] if is_table else ""

    without = re.sub(rf"(?m)^[ \t]*{HOLE.pattern}[ \t\r]*$", drop, sql)
    return [Reading(sql, tuple(holes)), Reading(without, tuple(holes), dropped_macros=True)]


def _fill(expression: str, holes: list[Hole]) -> str:
    inside = expression.strip("{}-+ \t\r\n")
    for pattern, stand_in in _STAND_INS:
        if pattern.match(inside):
            return stand_in
    call = CALL.fullmatch(expression)
    holes.append(
        Hole(
            read_call(call) if call else None,
            frozenset(re.findall(r"\w+", inside.partition("(")[2].lower())),
            reads_columns=not _READS_NO_COLUMN.match(inside),
        )
    )
    return f"jinja_{len(holes) - 1}_hole"
