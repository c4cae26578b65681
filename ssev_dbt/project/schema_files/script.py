"""Splits a SQL script or a dump into statements, less comments, data and the bodies of routines."""

import re
from collections.abc import Iterator

from ssev_dbt.project.schema_files.builder import Malformed, quoted

FLAGS = re.IGNORECASE | re.DOTALL
REMARK = re.compile("\0(\\d+)\0")  # stands for a `--` comment that follows code

_PLAIN_STRING = r"'[^']*(?:''[^']*)*'"
_ESCAPED_STRING = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'"
_BATCH_END = r"^[ \t]*(?:go(?:[ \t]+\d+)?|/)[ \t]*$"
_ROUTINE = re.compile(
    r"\s*(?:create|alter)\s+(?:or\s+\w+\s+)?(?:definer\s*=\s*\S+\s+|\w*editionable\s+)?"
    r"(?:proc|procedure|function|trigger|event|package)\b",
    FLAGS,
)


def written_for(text: str) -> str:
    """The dialect, where the script's own form gives it away."""
    if re.search(r"(?i)create\s+table\s+(?:if\s+not\s+exists\s+)?`|\)\s*engine\s*=", text):
        return "mysql"
    return "tsql" if re.search(r"(?im)^go[ \t]*$", text) else ""


def statements(text: str, dialect: str, remarks: list[str]) -> Iterator[str]:
    """Each has `[names]` as `"names"`, strings in their standard form, and REMARKs."""
    pieces, position = _pieces(dialect, ";"), 0
    # A routine's body holds semicolons, and tables that exist only while it runs.
    batch_end = re.compile(_BATCH_END, FLAGS | re.MULTILINE)
    routine_end = batch_end if batch_end.search(text) else None
    statement: list[str] = []
    while piece := pieces.match(text, position):
        position, kind = piece.end(), piece.lastgroup
        if kind in ("end", "start", "delimiter"):  # people leave semicolons out
            yield "".join(statement)
            statement = [piece["start"] or ""]
        if kind == "delimiter":
            pieces = _pieces(dialect, delimiter := piece[kind])
            routine_end = None if delimiter == ";" else re.compile(re.escape(delimiter))
        elif kind == "start" and routine_end and _ROUTINE.match(text, piece.start()):
            end = routine_end.search(text, position)
            position = end.start() if end else len(text)
        elif kind == "unclosed":
            raise Malformed(f"the quote {piece[kind]} is never closed")
        elif kind == "remark":
            statement.append(f"\0{len(remarks)}\0")
            remarks.append(piece[kind].strip())
        elif kind == "escaped":
            statement.append(re.sub(r"(?s)\\(.)", _unescaped, piece[kind]))
        elif kind == "bracketed":
            statement.append(quoted(piece[kind].replace("]]", "]")))
        elif kind in ("skip", None):
            statement.append(" " if kind else piece[0])
    yield "".join(statement)


def masked(text: str, keep_names: bool = False) -> str:
    """The same length of text, with nothing left inside strings and remarks."""
    pattern = rf"""(?P<name>"[^"]*"|`[^`]*`)|{_PLAIN_STRING}|\0\d+\0"""
    return re.sub(pattern, lambda m: m[0] if keep_names and m["name"] else " " * len(m[0]), text)


def _pieces(dialect: str, delimiter: str) -> re.Pattern[str]:
    escapes = "" if dialect == "mysql" else r"(?<!\w)e"
    patterns = (
        r"^[ \t]*delimiter[ \t]+(?P<delimiter>[^\w\s]+)[ \t]*$",
        rf"(?P<end>{re.escape(delimiter)}|;|{_BATCH_END}|^copy\s[^;\n]*\sstdin\b.*?(?:^\\\.|\Z))",
        # mysqldump writes each view inside comments of these two numbers.
        r"(?P<skip>/\*!500(?:01|13)\b|\*/|/\*.*?(?:\*/|\Z)|^[ \t]*(?:--|\\|#|```)[^\n]*"
        r"|(?P<tag>\$(?!\d)\w*\$).*?(?P=tag))",
        r"(?P<unclosed>\$(?!\d)\w*\$)",
        r"--(?P<remark>[^\n]*)",
        rf"{escapes}(?P<escaped>{_ESCAPED_STRING})",
        # Not an array or a subscript.
        r"(?<![\w\])])\[(?P<bracketed>(?![\d\s,.-]*\]|['\[])(?:[^\]\n]|\]\]){1,256})\]",
        r"(?P<start>^[ \t]*(?:create|alter\s+(?:table|proc\w*|function|trigger)"
        r"|exec\w*\s+[\w.]*sp_\w+)\b)",
        rf"{_PLAIN_STRING}|\"[^\"]*\"|`[^`]*`|[\d ,().]+|\w+(?:\$\w+)*|.",
    )
    return re.compile("|".join(patterns), FLAGS | re.MULTILINE)


def _unescaped(escape: re.Match[str]) -> str:
    return {"'": "''", "n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])
