"""The fewest changes that turn one query's text into another query, keeping its layout."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.edits import Edit, changes
from ssev_dbt.sql.jinja import CALL, Rendering, read_call, write_call
from ssev_dbt.sql.mentions import Mention, find_mentions
from ssev_dbt.sql.names import TableNames, is_at
from ssev_dbt.sql.parsing import parse
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.tokens import TextToken, code_tokens


@dataclass(frozen=True)
class _Word:
    start: int
    end: int
    text: str
    key: str  # equal for two spellings of one thing
    table: Table | None = None


def named_tables(sql: str, catalog: Catalog) -> list[Table]:
    """The tables that `sql` reads. It works on tokens, so `sql` need not parse."""
    return list({w.table.id: w.table for w in _old_words(sql, catalog) if w.table}.values())


def misnamed(query: Query, catalog: Catalog) -> list[str]:
    """Table names that the guard resolves, but the warehouse would reject as written."""
    parsed = parse(query.text, query.dialect)
    names = []
    for mention in find_mentions(parsed, TableNames(catalog)):
        is_call = mention.span[0] in parsed.calls
        written = (
            [mention.known_as.strip('"`')] if is_call else [p.name for p in mention.node.parts]
        )
        if any(written) and not is_at(mention.table, written):
            names.append(".".join(written))
    return names


def edits_to(old: Rendering, query: Query, catalog: Catalog, with_refs: bool) -> list[Edit]:
    """Edits that turn `old.sql` into `query`, ignoring comments, case and table spelling."""
    before, after = _old_words(old.sql, catalog), _new_words(query, catalog, with_refs)
    if any(word.text == "select" for word in before):  # keep a lower-case file in lower case
        seen = {word.text for word in before}
        after = [
            replace(w, text=w.key) if w.text.isupper() and w.text not in seen and not w.table else w
            for w in after
        ]
    edits: list[Edit] = []
    for change, i, j, m, n in changes([w.key for w in before], [w.key for w in after]):
        space_before, space_after = _gap(query.text, after, m), _gap(query.text, after, n)
        text = "".join(
            (_gap(query.text, after, at) if at > m else "") + after[at].text for at in range(m, n)
        )
        if change == "insert":
            edits.append(_insertion(old, before, i, space_before, text, space_after))
            continue
        spans = _unbroken_spans(old, before[i:j])
        if change == "replace":
            start, end = spans.pop(0)
            space_before, space_after = (
                _space(space_before, old.sql[:start][-1:]),
                _space(space_after, old.sql[end : end + 1]),
            )
            edits.append(Edit(start, end, space_before + text + space_after))
        edits += [_deletion(old, *span) for span in spans]
    return edits


def _insertion(
    old: Rendering, words: list[_Word], at: int, space_before: str, text: str, space_after: str
) -> Edit:
    previous = words[at - 1].end if at else None
    following = words[at].start if at < len(words) else None
    gap = _gap(old.sql, words, at)
    # A new line goes below any comment that ends the line before.
    is_line = all("\n" in space for space in (space_before, space_after, gap))
    can_follow = previous is not None and old.origin(previous, previous) is not None
    can_precede = following is not None and old.origin(following, following) is not None
    is_prefix = bool(space_before and not space_after)  # as `customers.` is
    if following is not None and can_precede and (is_line or is_prefix or not can_follow):
        space_before = _space(space_before, old.sql[:following][-1:])
        return Edit(following, following, space_before + text + (gap if is_line else space_after))
    end = previous or 0
    return Edit(end, end, space_before + text + _space(space_after, old.sql[end : end + 1]))


def _deletion(old: Rendering, start: int, end: int) -> Edit:
    """Also deletes the space on one side, or the whole line if nothing else is on it."""
    wide_start = len(old.sql[:start].rstrip())
    wide_end = len(old.sql) - len(old.sql[end:].lstrip(" \t"))
    starts_line = "\n" in old.sql[wide_start:start]
    if starts_line and old.sql[wide_end : wide_end + 1] not in ("\n", ""):
        wide = start, wide_end
    else:
        wide = (old.sql.rfind("\n", 0, start) if starts_line else wide_start), end
    start, end = wide if old.origin(*wide) is not None else (start, end)
    would_fuse = re.fullmatch(r"\w\w", old.sql[:start][-1:] + old.sql[end : end + 1])
    return Edit(start, end, " " if would_fuse else "")


def _unbroken_spans(old: Rendering, words: list[_Word]) -> list[tuple[int, int]]:
    """The words as spans, split wherever a comment or Jinja comes between two of them."""
    spans = [(words[0].start, words[0].end)]
    for left, right in pairwise(words):
        if old.sql[left.end : right.start].strip() or old.origin(left.end, right.start) is None:
            spans.append((right.start, right.end))
        else:
            spans[-1] = spans[-1][0], right.end
    return spans


def _gap(text: str, words: list[_Word], at: int) -> str:
    """The space before a word, less comments and blank lines."""
    between = text[words[at - 1].end : words[at].start] if 0 < at < len(words) else " "
    indent = re.match(r"[ \t]*", between.rpartition("\n")[2])
    return f"\n{indent[0]}" if indent and "\n" in between else " " * bool(between)


def _space(wanted: str, neighbour: str) -> str:
    return " " if wanted and neighbour.strip() else ""


def _word(token: TextToken) -> _Word:
    key = token.text.lower() if token.kind == "word" else token.text
    return _Word(token.start, token.end, token.text, "<>" if key == "!=" else key)


def _old_words(sql: str, catalog: Catalog) -> list[_Word]:
    """The tokens of SQL that may not parse. A table's dotted name is one word."""
    names, found = TableNames(catalog), code_tokens(sql, catalog.dialect)
    while found and found[-1].text == ";":
        found.pop()
    texts = [token.text.strip('"`').lower() for token in found]
    ctes = {name for at, name in enumerate(texts) if texts[at + 1 : at + 3] == ["as", "("]}
    words: list[_Word] = []
    at = 0
    while at < len(found):
        word, table, is_known = _word(found[at]), None, True
        last = at  # the last token of a dotted name
        while texts[last + 1 : last + 2] == ["."] and last + 2 < len(found):
            last += 2
        table_keywords = ("from", "join", ",") if last > at else ("from", "join")
        with suppress(Refused):
            if call := CALL.fullmatch(word.text):
                table, last = names.by_ref(read_call(call)), at
            elif at and texts[at - 1] in table_keywords and (last > at or texts[at] not in ctes):
                path = ".".join(texts[at : last + 1 : 2]).split(".")
                table = names.by_name(path)
                is_known = is_at(table, path)
        if table:
            # An empty key matches no new word, so a name that the warehouse rejects is replaced.
            key = table.name.lower() if is_known else ""
            word = _Word(word.start, found[last].end, word.text, key, table)
        words.append(word)
        at = last + 1 if table else at + 1
    return words


def _new_words(query: Query, catalog: Catalog, with_refs: bool) -> list[_Word]:
    """The tokens of a working query, with each table spelled as the file should have it."""
    mentions = find_mentions(parse(query.text, query.dialect), TableNames(catalog))

    def mention_at(token: TextToken) -> int:
        found = (n for n, m in enumerate(mentions) if m.span[0] <= token.start < m.span[1])
        return next(found, -1)

    words: list[_Word] = []
    for number, group in groupby(code_tokens(query.text, query.dialect), mention_at):
        words += (
            _table_words(mentions[number], query, with_refs) if number >= 0 else map(_word, group)
        )
    return words


def _table_words(mention: Mention, query: Query, with_refs: bool) -> Iterator[_Word]:
    table, (start, end) = mention.table, mention.span
    text = query.text[start:end]
    if table.refs and (with_refs or not table.relation):
        text = write_call(table.refs[0])
    elif table.relation and not is_at(table, [part.name for part in mention.node.parts]):
        text = table.relation.sql
    yield _Word(start, end, text, table.name.lower(), table)
    # dbt gives a table no alias, so columns know it only by its name in the warehouse.
    if mention.known_as and not is_at(table, [mention.known_as.strip('"`')]):
        yield _Word(end + 1, end, f" as {mention.known_as}", f"as {mention.known_as}")
