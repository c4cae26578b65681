"""Import CTEs: each table is named once at the top, and the rest of the text stays as it is."""

import itertools
import re

from sqlglot import TokenType, exp

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.sql.ctes import is_bare, is_plain_read, keywords, reread, select_list, top_ctes
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.jinja import escape, write_call
from ssev_dbt.sql.lineage.sources import columns_read
from ssev_dbt.sql.mentions import Mention
from ssev_dbt.sql.parsing import Parsed
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.splice import Edits, apply

# These belong to a stored table, and don't come through a CTE.
_PSEUDO_COLUMNS = re.compile(r"_?rowid_?|ctid|_partition(time|date)|_table_suffix|metadata\$.*")


def with_imports(query: Query, narrow: bool) -> str:
    """With `narrow`, an import lists the columns that the query uses."""
    parsed, mentions = reread(query.short_sql, query)
    tree = parsed.tree
    pseudo = any(_PSEUDO_COLUMNS.fullmatch(c.name.lower()) for c in tree.find_all(exp.Column))
    if pseudo or (isinstance(tree, exp.Subquery) and tree.unnest().args.get("with_")):
        return query.text
    own = {id(cte.node.this) for cte in top_ctes(parsed) if is_plain_read(cte.node.this)}
    read = columns_read(query) if narrow and not _reads_unnamed(tree, own) else set()

    # A short name that stays behind could be captured by a new CTE. A ref() can't.
    edits: Edits = {}
    moved: dict[str, list[Mention]] = {}
    for mention in mentions:
        if id(mention.node.parent_select) in own or not is_bare(mention.node):
            edits[mention.span] = write_call(mention.table.refs[0])
        else:
            moved.setdefault(mention.table.id, []).append(mention)
    imports, taken = [], {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for uses in moved.values():
        name = _free_name(uses, parsed, taken)
        taken.add(name.lower())
        imports.append(_import(name, uses[0].table, read, parsed))
        for use in uses:
            edits.update(_pointed_at(name, use, parsed))
    if not imports:
        return query.text

    first, *rest = parsed.tokens
    block = ",\n\n".join(imports)
    if first.token_type is TokenType.WITH:
        last = rest[0] if rest[0].token_type is TokenType.RECURSIVE else first
        head, body = parsed.text[: last.end + 1], apply(parsed.text, edits)[last.end + 1 :]
        return f"{head} {block},\n\n{body.lstrip()}"
    head, body = parsed.text[: first.start], apply(parsed.text, edits)[first.start :]
    return f"{head}{keywords('with', parsed)} {block}\n\n{body}"


def file_text(query: Query) -> str:
    """Like `dbt_sql`, but with each ref() spelled as it was given, and no needless alias."""
    parsed, mentions = reread(query.text, query)
    edits: Edits = {}
    for mention in mentions:
        select = mention.node.parent_select
        is_named = mention.known_as or mention.qualifiers or (select and select.args.get("joins"))
        if (is_named and not mention.node.alias) or "\r" in parsed.text:
            return query.dbt_sql
        given = mention.span[0] in parsed.calls
        call = write_call(mention.table.refs[0])
        edits[mention.span] = parsed.text[slice(*mention.span)] if given else call
    return apply(parsed.text, edits, escape)


def top_level_columns(table: Table) -> list[Column]:
    """Its columns, less the fields of structs that the catalog lists beside them."""
    names = {column.name for column in table.columns}
    return [c for c in table.columns if "." not in c.name or c.name.split(".")[0] not in names]


def _reads_unnamed(tree: exp.Expr, imports: set[int]) -> bool:
    """Whether a column can matter with no mention of it, as under `select distinct *`."""
    stars = (star for star in tree.find_all(exp.Star) if not isinstance(star.parent, exp.Count))
    return (
        any(id(star.parent_select) not in imports for star in stars)
        or any(join.method == "NATURAL" for join in tree.find_all(exp.Join))
        or bool(tree.find(exp.Columns, exp.Pivot))
    )


def _free_name(uses: list[Mention], parsed: Parsed, taken: set[str]) -> str:
    table, ours = uses[0].table, {id(use.node.args.get("alias")) for use in uses}
    aliases = (alias for alias in parsed.tree.find_all(exp.TableAlias) if id(alias) not in ours)
    others = (n for n in parsed.tree.find_all(exp.Table) if not any(n is u.node for u in uses))
    # BigQuery reads a column that has its table's name as the whole row.
    used = {node.name.lower() for node in (*aliases, *others, *parsed.tree.find_all(exp.Column))}
    thing = re.sub(r"^(stg|int|fct|dim|raw)_(?=[a-z])", "", table.name.rpartition("__")[2].lower())
    wanted = [table.name] if any(use.known_as for use in uses) else [thing, table.name]
    spare = (f"{table.name}_import{number or ''}" for number in itertools.count())
    names = (name for name in itertools.chain(wanted, spare) if name.lower() not in taken | used)
    return quote_short(next(names), parsed.dialect)


def _import(name: str, table: Table, read: set[tuple[str, str]], parsed: Parsed) -> str:
    columns = [column.name for column in top_level_columns(table)]
    roots = {column.split(".")[0] for table_id, column in read if table_id == table.id}
    listed = [quote(c, parsed.dialect) for c in columns if c in roots or (table.id, c) in read]
    source = write_call(table.refs[0])
    if not listed:
        return keywords("{} as (\n    select * from {}\n)", parsed).format(name, source)
    template = keywords("{} as (\n    select{}\n    from {}\n)", parsed)
    return template.format(name, select_list(listed, "    "), source)


def _pointed_at(name: str, use: Mention, parsed: Parsed) -> Edits:
    alias = use.node.args.get("alias")
    if alias and alias.name == name and not alias.columns and not alias.this.quoted:
        return {(use.span[0], alias.this.meta["end"] + 1): name}
    known = use.known_as or name
    spelled = name if known == name else keywords("{} as {}", parsed).format(name, known)
    return {use.span: spelled} | dict.fromkeys(use.qualifiers, known)
