"""How a file's own text names the project's tables, and how a new query should name them there."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.edits import Edits, splice
from ssev_dbt.sql.jinja import CALL, read_call, write_call
from ssev_dbt.sql.mentions import find_mentions
from ssev_dbt.sql.names import TableNames, is_at
from ssev_dbt.sql.parsing import parse
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.tokens import code_tokens


def named_tables(sql: str, catalog: Catalog) -> list[Table]:
    """The tables that `sql` reads. It works on tokens, so `sql` need not parse."""
    return list({table.id: table for table, _ in _spellings(sql, catalog)}.values())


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


def with_names_of(old_sql: str, query: Query, catalog: Catalog, with_refs: bool) -> str:
    """The query's text, with each table named as `old_sql` has it, or else as the file needs."""
    known, edits = defaultdict[str, list[str]](list), Edits()
    for table, spelling in _spellings(old_sql, catalog):
        known[table.id] += [spelling] if spelling else []
    for mention in find_mentions(parse(query.text, query.dialect), TableNames(catalog)):
        table, name = mention.table, query.text[slice(*mention.span)]
        if known[table.id]:
            name = known[table.id].pop(0)
        elif table.refs and (with_refs or not table.relation):
            name = write_call(table.refs[0])
        elif table.relation and not is_at(table, [part.name for part in mention.node.parts]):
            name = table.relation.sql
        # dbt gives a table no alias, so columns know it only by its name in the warehouse.
        if mention.known_as and not is_at(table, [mention.known_as.strip('"`')]):
            name += f" as {mention.known_as}"
        edits[mention.span] = name
    return splice(query.text, edits)


def _spellings(sql: str, catalog: Catalog) -> Iterator[tuple[Table, str]]:
    """Each table with its name as written, or with "" if the warehouse would reject that."""
    names, found = TableNames(catalog), code_tokens(sql, catalog.dialect)
    texts = [token.text.strip('"`').lower() for token in found]
    ctes = {name for at, name in enumerate(texts) if texts[at + 1 : at + 3] == ["as", "("]}
    for at, token in enumerate(found):
        last = at  # the last token of a dotted name
        while texts[last + 1 : last + 2] == ["."] and last + 2 < len(found):
            last += 2
        keywords = ("from", "join", ",") if last > at else ("from", "join")
        with suppress(Refused):
            if call := CALL.fullmatch(token.text):
                yield names.by_ref(read_call(call)), token.text
            elif at and texts[at - 1] in keywords and (last > at or texts[at] not in ctes):
                path = ".".join(texts[at : last + 1 : 2]).split(".")
                table = names.by_name(path)
                yield table, sql[token.start : found[last].end] if is_at(table, path) else ""
