"""Ports a file and keeps its Jinja, which is never rendered. What isn't safe is refused."""

import re
from collections.abc import Callable
from itertools import pairwise, takewhile

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.edits import Edit, apply
from ssev_dbt.sql.jinja import CALL, Tag, read_call, tags, without_config, write_call
from ssev_dbt.sql.tokens import as_template, code_tokens, text_tokens
from ssev_dbt.sql.transpile.port import port_with
from ssev_dbt.sql.transpile.transpilation import Difference, Transpilation

MAX_FORMS = 32  # each way through the `if` blocks is ported on its own
_HOLE = re.compile(r"/\*\s*jinja_(\d+)_note\s*\*/|jinja_(\d+)_(?:hole|note)", re.IGNORECASE)
_BRANCH = re.compile(r"\0(\d+)\0")
_BY_HAND = "Port that part by hand, or translate the file's compiled SQL."


class Template:
    """Each tag is swapped for a name or a comment while the SQL round it is ported."""

    def __init__(
        self, text: str, way: Transpilation, port: Callable[[str], str], is_jinja: bool
    ) -> None:
        self._text, self._way, self._port, self._is_jinja = text, way, port, is_jinja
        self._tags = list(tags(text)) if is_jinja else []
        self._forms = 0

    def ported(self) -> str:
        sql = self._with_stand_ins()
        first = next((p for p in text_tokens(sql, self._way.source) if p.kind != "comment"), None)
        head, body = (sql[: first.start], sql[first.start :]) if first else ("", sql)
        for number, tag in enumerate(self._tags):
            if tag.word in ("set", "do") and f"jinja_{number}_note" in body:
                raise self._refusal(number, "stands inside the query")
        head = re.sub(r"(?m)(^[ \t]*|\*/[ \t]*)(?:#|//)", r"\1--", head)
        lines = _HOLE.sub(self._placed, "\n".join(self._lines(body)))
        text = head + lines + body[len(body.rstrip()) :]
        calls = {self._respelled(tag): tag.text for tag in reversed(self._tags) if tag.is_call}
        text = CALL.sub(lambda call: calls.get(call[0], call[0]), text)
        return self.restored(text)

    def restored(self, text: str) -> str:
        return _HOLE.sub(lambda hole: self._tags[int(hole[1] or hole[2])].text, text)

    def _placed(self, hole: re.Match[str]) -> str:
        """A note may have moved to where its whitespace control would join two words."""
        tag = self.restored(hole[0])
        return re.sub(r"(?<=\A..)-|-(?=..\Z)", "", tag) if hole[1] else hole[0]

    def _with_stand_ins(self) -> str:
        def swapped(stand_in: Callable[[int, Tag], str]) -> str:
            edits = (Edit(t.start, t.end, stand_in(n, t)) for n, t in enumerate(self._tags))
            return apply(self._text, edits)

        if _HOLE.search(self._text) or "\0" in self._text:
            raise Refused("The file holds a NUL, or a name such as jinja_1_hole.", "Remove it.")
        blanked = swapped(lambda _, tag: "_" * len(tag.text))
        quoted = [
            p for p in text_tokens(blanked, self._way.source) if p.kind in ("comment", "string")
        ]

        def stand_in(number: int, tag: Tag) -> str:
            within = next((p.kind for p in quoted if p.start < tag.start < p.end), None)
            if re.search(r"\b(?:target\.type|adapter\.type)\b", tag.text):
                raise self._refusal(number, "already chooses SQL by engine")
            if tag.word in ("if", "elif", "else", "endif"):
                return f"\0{number}\0"
            if tag.word not in ("", "set", "do", "raw") or (tag.word == "raw" and not within):
                raise self._refusal(number, "builds SQL that can't be ported piece by piece")
            if tag.is_call and not within:
                return tag.text
            is_silent = tag.word in ("set", "do") or not without_config(tag.text)
            if is_silent and not within:
                if re.search(r"hook|sql_header|predicates|endset|\bselect\b", tag.text, re.I):
                    self._way.doubt("Jinja", None, "SQL inside config() or a `set` is not ported.")
                return f"/* jinja_{number}_note */"
            if not within:
                detail = f"What {' '.join(tag.text.split())[:60]} writes is not ported."
                self._way.doubt("Jinja", None, detail)
            return f"jinja_{number}_hole"

        return swapped(stand_in)

    def _lines(self, sql: str) -> list[str]:
        """The port's lines. An `if` block, with all that is in it, counts as one."""
        marks, branches, rest = self._first_block(sql)
        if not marks:
            return self._one_form(sql).split("\n")
        before = sql[: sql.index("\0")]
        if self._tags[marks[-2]].word != "else":
            branches.append("")
        forms = [self._lines(before + branch + rest) for branch in branches]
        top = len(list(takewhile(_alike, zip(*forms, strict=False))))
        ends = zip(*(reversed(form[top:]) for form in forms), strict=False)
        bottom = len(list(takewhile(_alike, ends)))
        block = []
        for mark, form in zip([*marks[:-1], None], forms, strict=False):
            lines = form[top : len(form) - bottom]
            if mark is not None or lines:
                opener = "{% else %}" if mark is None else self._tags[mark].text
                block += [opener, *lines]
        block.append(self._tags[marks[-1]].text)
        # Whitespace control would now join two lines of SQL.
        joined = re.sub(r"(?<=\{%)-|-(?=%\})", "", "\n".join(block))
        return [*forms[0][:top], joined, *forms[0][len(forms[0]) - bottom :]]

    def _first_block(self, sql: str) -> tuple[list[int], list[str], str]:
        """The first `if` block: the numbers of its tags, its branches, and what follows."""
        own: list[re.Match[str]] = []
        depth = 0
        for found in _BRANCH.finditer(sql):
            word = self._tags[int(found[1])].word
            depth += word == "if"
            if depth <= 1:
                own.append(found)
            depth -= word == "endif"
            if depth <= 0:
                break
        if own and (depth or len(own) < 2):
            raise self._refusal(int(own[0][1]), "is not part of a whole `if` block")
        branches = [sql[a.end() : b.start()] for a, b in pairwise(own)]
        return [int(found[1]) for found in own], branches, sql[own[-1].end() :] if own else ""

    def _one_form(self, sql: str) -> str:
        self._forms += 1
        if self._forms > MAX_FORMS:
            raise Refused(f"The file's `if` blocks give over {MAX_FORMS} queries.", _BY_HAND)
        try:
            ported = self._port(sql)
        except Refused as error:
            is_plain = not self._tags or all(tag.is_call for tag in self._tags)
            hint = error.hint if is_plain else f"{error.hint} If Jinja is the cause: {_BY_HAND}"
            raise type(error)(self.restored(error.message), hint) from error
        code = code_tokens(sql, self._way.source)
        ported += ";" * (code[-1].text == ";")
        ported = "\n".join([ported, *_lost_comments(sql, ported, self._way)])
        for hole in re.finditer(r"jinja_(\d+)_hole", sql):
            named = re.compile(rf"\bas\s+{hole[0]}", re.IGNORECASE)
            if hole[0] not in ported.lower() or (named.search(ported) and not named.search(sql)):
                raise self._refusal(int(hole[1]), "stands where the port would change its meaning")
        return as_template(ported, self._way.target) if self._is_jinja else ported

    def _respelled(self, tag: Tag) -> str:
        return CALL.sub(lambda call: write_call(read_call(call)), tag.text)

    def _refusal(self, number: int, why: str) -> Refused:
        tag = self._tags[number]
        line = self._text.count("\n", 0, tag.start) + 1
        return Refused(f"At line {line}, {' '.join(tag.text.split())[:60]} {why}.", _BY_HAND)


def _alike(lines: tuple[str, ...]) -> bool:
    return len(set(lines)) == 1


def _lost_comments(sql: str, ported: str, way: Transpilation) -> list[str]:
    """sqlglot drops a comment along with a word that the target doesn't need."""
    comments = (p.text for p in text_tokens(sql, way.source) if p.kind == "comment")
    bodies = (re.sub(r"^(?:--|#|//|/\*)|\*/$", "", comment).strip() for comment in comments)
    kept = re.sub(r"\s", "", ported)
    lost = [body for body in bodies if re.sub(r"\s", "", body) not in kept]
    return [f"/* {body.replace('*/', '* /').replace('/*', '/ *')} */" for body in lost]


def port_file(
    text: str, source: str, target: str, catalog: Catalog | None, is_jinja: bool
) -> tuple[str, tuple[Difference, ...]]:
    """The file in the target dialect, and each construct in it that the two engines read apart."""
    way = Transpilation(source, target)
    template = Template(text, way, lambda sql: port_with(sql, way, catalog), is_jinja)
    ported = text if source == target else template.ported()
    found = sorted(way.found.values(), key=lambda difference: difference.mended)
    return ported, tuple(replace(each, sql=template.restored(each.sql)) for each in found)
