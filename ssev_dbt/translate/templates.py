"""Ports a file and keeps its Jinja without rendering it, or refuses the file."""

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

MAX_VARIANTS = 32  # each combination of `if` branches is ported on its own
_PLACEHOLDER = re.compile(r"/\*\s*jinja_(\d+)_note\s*\*/|jinja_(\d+)_(?:hole|note)", re.IGNORECASE)
_BRANCH = re.compile(r"\0(\d+)\0")
_BY_HAND = "Port that part by hand, or translate the file's compiled SQL."


class Template:
    """Swaps each Jinja tag for a placeholder, ports the SQL, and puts the tags back.

    A tag that writes SQL becomes a name (jinja_1_hole). One that writes nothing becomes a comment
    (jinja_1_note).
    """

    def __init__(
        self, text: str, context: Transpilation, port: Callable[[str], str], is_jinja: bool
    ) -> None:
        self._text, self._context, self._port, self._is_jinja = text, context, port, is_jinja
        self._tags = list(tags(text)) if is_jinja else []
        self._variants = 0

    def ported(self) -> str:
        sql = self._with_placeholders()
        first = next(
            (p for p in text_tokens(sql, self._context.source) if p.kind != "comment"), None
        )
        head, body = (sql[: first.start], sql[first.start :]) if first else ("", sql)
        for number, tag in enumerate(self._tags):
            if tag.word in ("set", "do") and f"jinja_{number}_note" in body:
                raise self._refusal(number, "stands inside the query")
        head = re.sub(r"(?m)(^[ \t]*|\*/[ \t]*)(?:#|//)", r"\1--", head)
        lines = _PLACEHOLDER.sub(self._tag_in_place, "\n".join(self._lines(body)))
        text = head + lines + body[len(body.rstrip()) :]
        calls = {
            self._normalized_call(tag): tag.text for tag in reversed(self._tags) if tag.is_call
        }
        text = CALL.sub(lambda call: calls.get(call[0], call[0]), text)
        return self.restored(text)

    def restored(self, text: str) -> str:
        return _PLACEHOLDER.sub(
            lambda placeholder: self._tags[int(placeholder[1] or placeholder[2])].text, text
        )

    def _tag_in_place(self, placeholder: re.Match[str]) -> str:
        """A comment may have moved, so its tag loses whitespace control that could join words."""
        tag = self.restored(placeholder[0])
        return re.sub(r"(?<=\A..)-|-(?=..\Z)", "", tag) if placeholder[1] else placeholder[0]

    def _with_placeholders(self) -> str:
        def with_tags_replaced(placeholder_for: Callable[[int, Tag], str]) -> str:
            edits = (Edit(t.start, t.end, placeholder_for(n, t)) for n, t in enumerate(self._tags))
            return apply(self._text, edits)

        if _PLACEHOLDER.search(self._text) or "\0" in self._text:
            raise Refused("The file holds a NUL, or a name such as jinja_1_hole.", "Remove it.")
        blanked = with_tags_replaced(lambda _, tag: "_" * len(tag.text))
        quoted = [
            p for p in text_tokens(blanked, self._context.source) if p.kind in ("comment", "string")
        ]

        def placeholder_for(number: int, tag: Tag) -> str:
            within = next((p.kind for p in quoted if p.start < tag.start < p.end), None)
            if re.search(r"\b(?:target\.type|adapter\.type)\b", tag.text):
                raise self._refusal(number, "already chooses SQL by engine")
            if tag.word in ("if", "elif", "else", "endif"):
                return f"\0{number}\0"
            if tag.word not in ("", "set", "do", "raw") or (tag.word == "raw" and not within):
                raise self._refusal(number, "builds SQL that can't be ported piece by piece")
            if tag.is_call and not within:
                return tag.text
            writes_nothing = tag.word in ("set", "do") or not without_config(tag.text)
            if writes_nothing and not within:
                if re.search(r"hook|sql_header|predicates|endset|\bselect\b", tag.text, re.I):
                    self._context.may_differ(
                        "Jinja", None, "SQL inside config() or a `set` is not ported."
                    )
                return f"/* jinja_{number}_note */"
            if not within:
                detail = f"What {' '.join(tag.text.split())[:60]} writes is not ported."
                self._context.may_differ("Jinja", None, detail)
            return f"jinja_{number}_hole"

        return with_tags_replaced(placeholder_for)

    def _lines(self, sql: str) -> list[str]:
        """The port's lines. An `if` block, with all that is in it, counts as one."""
        tag_numbers, branches, rest = self._first_block(sql)
        if not tag_numbers:
            return self._port_variant(sql).split("\n")
        before = sql[: sql.index("\0")]
        if self._tags[tag_numbers[-2]].word != "else":
            branches.append("")
        variants = [self._lines(before + branch + rest) for branch in branches]
        top = len(list(takewhile(_all_equal, zip(*variants, strict=False))))
        ends = zip(*(reversed(variant[top:]) for variant in variants), strict=False)
        bottom = len(list(takewhile(_all_equal, ends)))
        block = []
        for tag_number, variant in zip([*tag_numbers[:-1], None], variants, strict=False):
            lines = variant[top : len(variant) - bottom]
            if tag_number is not None or lines:
                opener = "{% else %}" if tag_number is None else self._tags[tag_number].text
                block += [opener, *lines]
        block.append(self._tags[tag_numbers[-1]].text)
        # Whitespace control would now join two lines of SQL.
        joined = re.sub(r"(?<=\{%)-|-(?=%\})", "", "\n".join(block))
        return [*variants[0][:top], joined, *variants[0][len(variants[0]) - bottom :]]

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

    def _port_variant(self, sql: str) -> str:
        self._variants += 1
        if self._variants > MAX_VARIANTS:
            raise Refused(f"The file's `if` blocks give over {MAX_VARIANTS} queries.", _BY_HAND)
        try:
            ported = self._port(sql)
        except Refused as error:
            is_plain = not self._tags or all(tag.is_call for tag in self._tags)
            hint = error.hint if is_plain else f"{error.hint} If Jinja is the cause: {_BY_HAND}"
            raise type(error)(self.restored(error.message), hint) from error
        code = code_tokens(sql, self._context.source)
        ported += ";" * (code[-1].text == ";")
        ported = "\n".join([ported, *_lost_comments(sql, ported, self._context)])
        for placeholder in re.finditer(r"jinja_(\d+)_hole", sql):
            named = re.compile(rf"\bas\s+{placeholder[0]}", re.IGNORECASE)
            if placeholder[0] not in ported.lower() or (
                named.search(ported) and not named.search(sql)
            ):
                raise self._refusal(
                    int(placeholder[1]), "stands where the port would change its meaning"
                )
        return as_template(ported, self._context.target) if self._is_jinja else ported

    def _normalized_call(self, tag: Tag) -> str:
        return CALL.sub(lambda call: write_call(read_call(call)), tag.text)

    def _refusal(self, number: int, why: str) -> Refused:
        tag = self._tags[number]
        line = self._text.count("\n", 0, tag.start) + 1
        return Refused(f"At line {line}, {' '.join(tag.text.split())[:60]} {why}.", _BY_HAND)


def _all_equal(lines: tuple[str, ...]) -> bool:
    return len(set(lines)) == 1


def _lost_comments(sql: str, ported: str, context: Transpilation) -> list[str]:
    """sqlglot drops a comment along with a word that the target doesn't need."""
    comments = (p.text for p in text_tokens(sql, context.source) if p.kind == "comment")
    bodies = (re.sub(r"^(?:--|#|//|/\*)|\*/$", "", comment).strip() for comment in comments)
    kept = re.sub(r"\s", "", ported)
    lost = [body for body in bodies if re.sub(r"\s", "", body) not in kept]
    return [f"/* {body.replace('*/', '* /').replace('/*', '/ *')} */" for body in lost]


def port_file(
    text: str, source: str, target: str, catalog: Catalog | None, is_jinja: bool
) -> tuple[str, tuple[Difference, ...]]:
    """The file in the target dialect, and its constructs that the engines treat differently."""
    context = Transpilation(source, target)
    template = Template(text, context, lambda sql: port_with(sql, context, catalog), is_jinja)
    ported = text if source == target else template.ported()
    found = sorted(context.found.values(), key=lambda difference: difference.mended)
    return ported, tuple(
        replace(difference, sql=template.restored(difference.sql)) for difference in found
    )
