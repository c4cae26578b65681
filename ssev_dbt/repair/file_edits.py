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
    """Those that even a broken query is seen to read."""
    return list({w.table.id: w.table for w in _old_words(sql, catalog) if w.table}.values())


def misnamed(query: Query, catalog: Catalog) -> list[str]:
    """Names of tables that the guard understands, and the warehouse would not."""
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
    """Edits of `old.sql`. Comments, case and the spelling of tables are no reason for one."""
    before, after = _old_words(old.sql, catalog), _new_words(query, catalog, with_refs)
    if any(word.text == "select" for word in before):
        seen = {word.text for word in before}
        after = [
            replace(w, text=w.key) if w.text.isupper() and w.text not in seen and not w.table else w
            for w in after
        ]
    edits: list[Edit] = []
    for change, i, j, m, n in changes([w.key for w in before], [w.key for w in after]):
        lead, trail = _gap(query.text, after, m), _gap(query.text, after, n)
        text = "".join(
            (_gap(query.text, after, at) if at > m else "") + after[at].text for at in range(m, n)
        )
        if change == "insert":
            edits.append(_insertion(old, before, i, lead, text, trail))
            continue
        runs = _runs(old, before[i:j])
        if change == "replace":
            start, end = runs.pop(0)
            lead, trail = _space(lead, old.sql[:start][-1:]), _space(trail, old.sql[end : end + 1])
            edits.append(Edit(start, end, lead + text + trail))
        edits += [_deletion(old, *run) for run in runs]
    return edits


def _insertion(
    old: Rendering, words: list[_Word], at: int, lead: str, text: str, trail: str
) -> Edit:
    previous = words[at - 1].end if at else None
    following = words[at].start if at < len(words) else None
    gap = _gap(old.sql, words, at)
    # A new line goes below any comment that ends the line before.
    is_line = all("\n" in space for space in (lead, trail, gap))
    can_follow = previous is not None and old.origin(previous, previous) is not None
    can_precede = following is not None and old.origin(following, following) is not None
    is_prefix = bool(lead and not trail)  # as `customers.` is
    if following is not None and can_precede and (is_line or is_prefix or not can_follow):
        lead = _space(lead, old.sql[:following][-1:])
        return Edit(following, following, lead + text + (gap if is_line else trail))
    end = previous or 0
    return Edit(end, end, lead + text + _space(trail, old.sql[end : end + 1]))


def _deletion(old: Rendering, start: int, end: int) -> Edit:
    """With the space on one side, or with the line if nothing else is on it."""
    wide_start = len(old.sql[:start].rstrip())
    wide_end = len(old.sql) - len(old.sql[end:].lstrip(" \t"))
    starts_line = "\n" in old.sql[wide_start:start]
    if starts_line and old.sql[wide_end : wide_end + 1] not in ("\n", ""):
        wide = start, wide_end
    else:
        wide = (old.sql.rfind("\n", 0, start) if starts_line else wide_start), end
    start, end = wide if old.origin(*wide) is not None else (start, end)
    joins = re.fullmatch(r"\w\w", old.sql[:start][-1:] + old.sql[end : end + 1])
    return Edit(start, end, " " if joins else "")


def _runs(old: Rendering, words: list[_Word]) -> list[tuple[int, int]]:
    """Spans of the words that hold no comment, and no Jinja between them."""
    runs = [(words[0].start, words[0].end)]
    for left, right in pairwise(words):
        if old.sql[left.end : right.start].strip() or old.origin(left.end, right.start) is None:
            runs.append((right.start, right.end))
        else:
            runs[-1] = runs[-1][0], right.end
    return runs


def _gap(text: str, words: list[_Word], at: int) -> str:
    """The space before a word, less comments and blank lines."""
    between = text[words[at - 1].end : words[at].start] if 0 < at < len(words) else " "
    indent = re.match(r"[ \t]*", between.rpartition("\n")[2])
    return f"\n{indent[0]}" if indent and "\n" in between else " " * bool(between)


def _space(wanted: str, neighbour: str) -> str:
    return " " if wanted and neighbour.strip() else ""


def _word(piece: TextToken) -> _Word:
    key = piece.text.lower() if piece.kind == "word" else piece.text
    return _Word(piece.start, piece.end, piece.text, "<>" if key == "!=" else key)


def _old_words(sql: str, catalog: Catalog) -> list[_Word]:
    names, found = TableNames(catalog), code_tokens(sql, catalog.dialect)
    while found and found[-1].text == ";":
        found.pop()
    texts = [piece.text.strip('"`').lower() for piece in found]
    ctes = {name for at, name in enumerate(texts) if texts[at + 1 : at + 3] == ["as", "("]}
    words: list[_Word] = []
    at = 0
    while at < len(found):
        word, last, table, is_known = _word(found[at]), at, None, True
        while texts[last + 1 : last + 2] == ["."] and last + 2 < len(found):
            last += 2
        leads = ("from", "join", ",") if last > at else ("from", "join")
        with suppress(Refused):
            if call := CALL.fullmatch(word.text):
                table, last = names.by_ref(read_call(call)), at
            elif at and texts[at - 1] in leads and (last > at or texts[at] not in ctes):
                path = ".".join(texts[at : last + 1 : 2]).split(".")
                table = names.by_name(path)
                is_known = is_at(table, path)
        if table:
            key = table.name.lower() if is_known else ""
            word = _Word(word.start, found[last].end, word.text, key, table)
        words.append(word)
        at = last + 1 if table else at + 1
    return words


def _new_words(query: Query, catalog: Catalog, with_refs: bool) -> list[_Word]:
    mentions = find_mentions(parse(query.text, query.dialect), TableNames(catalog))

    def mention_at(piece: TextToken) -> int:
        found = (n for n, m in enumerate(mentions) if m.span[0] <= piece.start < m.span[1])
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
