"""Reads a reply as new text for files: each whole, or as pieces to search for and replace."""

import re
from collections.abc import Iterator, Mapping

from ssev_dbt.core.errors import Refused
from ssev_dbt.edit.change import Change
from ssev_dbt.llm.blocks import blocks, opens_statement, without_thinking
from ssev_dbt.llm.reply import MAX_REMARK_CHARS, MAX_REPLY_CHARS, Reply, read_reply
from ssev_dbt.sql.parsing import MAX_LENGTH

_PIECE = re.compile(
    r"^<{5,} ?SEARCH[ \t]*\n(.*?)^={5,}[ \t]*\n(.*?)^>{5,} ?REPLACE", re.DOTALL | re.MULTILINE
)
_FILE = re.compile(
    r"^\W*file\W{0,3}:[\s*`]*([^\s*`]+)|^[\s#*`]*([\w./-]+\.sql)[*`:]*$", re.I | re.M
)
_NOTE = re.compile(r"^\W*(column|renamed)\W{0,3}:\**([^|\n]+)\|(.+)$", re.I | re.MULTILINE)


def split_reply(text: str, is_query: bool = False) -> tuple[str, Reply]:
    """Its code, under the lines that name files, and what it says about that code.

    With `is_query` it was asked for one query, and any other block in it is an aside.
    """
    if len(text) > MAX_REPLY_CHARS:
        return "", read_reply(text)
    text = without_thinking(text.replace("\r\n", "\n"))
    parts = blocks(text)
    is_code = [
        bool(_PIECE.search(part.text) or (part.language is not None and opens_statement(part.text)))
        for part in parts
    ]
    if not any(is_code) or (is_query and not _PIECE.search(text)):
        reply = read_reply(text)
        return (f"````sql\n{reply.sql}\n````\n{reply.prose}" if reply.sql else ""), reply
    prose = (_PIECE.sub("", part.text) if part.language is None else "" for part in parts)
    reply = read_reply("\n".join(prose))
    return ("" if reply.unanswerable else text), reply


def read_change(code: str, files: Mapping[str, str]) -> Change:
    """`files` are those that it may change, and the first is meant where it names none."""
    texts, path = dict(files), next(iter(files))
    for named, text, replaces in _edits(code):
        path = _file_named(named, files) if named else path
        texts[path] = text if replaces is None else _replaced(texts[path], replaces, text, path)
        if len(texts[path]) > MAX_LENGTH:
            raise Refused(f"{path} would be over the limit of {MAX_LENGTH:,} characters.")
    notes: dict[str, dict[str, str]] = {"column": {}, "renamed": {}}
    for kind, name, words in _NOTE.findall(code):
        words = "".join(filter(str.isprintable, " ".join(words.split())))[:MAX_REMARK_CHARS]
        is_name = kind.lower() == "renamed"
        notes[kind.lower()][_column(name)] = _column(words) if is_name else words
    changed = {path: text for path, text in texts.items() if text != files[path]}
    return Change(changed, notes["column"], notes["renamed"])


def _edits(code: str) -> Iterator[tuple[str, str, str | None]]:
    """Each as the file that was named just before it, its text, and the text that it replaces."""
    named = ""
    for part in blocks(code):
        at = 0
        for piece in _PIECE.finditer(part.text):
            yield _last_file(part.text[at : piece.start()]) or named, piece[2], piece[1]
            named, at = "", piece.end()
        if part.language is None:
            named = _last_file(part.text[at:]) or named
        elif not at and opens_statement(part.text):
            yield named, part.text, None
            named = ""


def _last_file(prose: str) -> str:
    return "".join(["", *_FILE.findall(prose)][-1])


def _file_named(name: str, files: Mapping[str, str]) -> str:
    ending = f"/{name.removesuffix('.sql')}.sql"
    for path in files:
        if f"/{path}".endswith(ending):
            return path
    raise Refused(f"It changes {name}, which is not among the files shown.", "Change only those.")


def _replaced(text: str, old: str, new: str, path: str) -> str:
    """Whole lines are tried first, and then the same words with any space between them."""
    words = r"\s+".join(map(re.escape, old.split()))
    lines = rf"^[ \t]*{words}[ \t]*(?:\n|\Z)"
    found = []
    for pattern in (rf"^{re.escape(old)}", lines, words) if words else ():
        if found := list(re.finditer(pattern, text, re.MULTILINE)):
            new = new.strip() if pattern is words else new
            break
    if len(found) != 1:
        first = old.strip().partition("\n")[0][:80]
        raise Refused(
            f"The SEARCH text that starts `{first}` occurs {len(found)} times in {path}.",
            "Copy enough whole lines from the file for it to occur once.",
        )
    return text[: found[0].start()] + new + text[found[0].end() :]


def _column(written: str) -> str:
    return written.rstrip(". ").rpartition(".")[2].strip(" `\"'*").lower()
