"""Restyles a query as a dbt model: named columns, import CTEs and the house style.

The text is edited in place, so comments stay. A new text is kept only if it gives the same rows.
"""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import TokenType, exp

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.errors import QueryFailed, Refused
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.scaffold.formatter import Formatter
from ssev_dbt.scaffold.house_style import CteLayout, HouseStyle
from ssev_dbt.scaffold.layout import laid_out, without_order
from ssev_dbt.scaffold.macro_calls import macro_calls
from ssev_dbt.scaffold.output_names import with_named_outputs
from ssev_dbt.sql.ctes import is_bare, is_plain_read, keywords, reread, select_list, top_ctes
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.edits import Edits, splice
from ssev_dbt.sql.function_calls import FUNCTION_CALL
from ssev_dbt.sql.jinja import CALL, OPENER, can_inline, escape, write_call
from ssev_dbt.sql.lineage import columns_read
from ssev_dbt.sql.macros import expand_macros
from ssev_dbt.sql.mentions import Mention
from ssev_dbt.sql.parsing import Parsed, parse
from ssev_dbt.sql.query import Query

MAX_MACRO_CALLS = 20  # to try, as each costs a query
# These belong to a stored table, and don't come through a CTE.
_PSEUDO_COLUMNS = re.compile(r"_?rowid_?|ctid|_partition(time|date)|_table_suffix|metadata\$.*")
_DEPENDS_ON = re.compile(r"\A(-- depends_on: .*\n)+")


def restyle(
    executor: Executor,
    log: UsageLog,
    winner: Candidate,
    formatter: Formatter | None,
    style: HouseStyle,
    keep_names: bool,
) -> tuple[Candidate, str]:
    """The best restyled query that gives the same rows, and its file's text."""
    assert winner.query
    texts = _rewrites(executor, winner, style.layout, keep_names)
    rewrites = (executor.run(text, winner.generator) for text in texts)
    best = next((rewrite for rewrite in rewrites if same_answer(executor, winner, rewrite)), None)
    if best is None:
        best = winner
        log.warn(
            "With import CTEs and named columns, the query did not give the same rows, "
            "so it is written as it ran. It may depend on the clock, or on an order with ties."
        )
    if len({name.lower() for name in best.columns}) < len(best.columns):
        message = "Two columns of the query share a name, so dbt could not build it."
        raise QueryFailed(message, "Name the columns that you want in the question.")
    assert best.query
    if best.result is None and best.query.tree.is_star:
        log.warn("With no warehouse to list the columns, the query keeps its `*`.")
    text = _file_text(best.query)
    if formatter:
        best, text = _formatted(executor, log, best, text, formatter)
    best, text = _with_macros(executor, best, text, style)
    return best, _depends_on_comments(winner.query) + text


def as_written(
    executor: Executor, log: UsageLog, ran: Candidate, formatter: Formatter | None, text: str
) -> tuple[Candidate, str]:
    """Like `restyle`, for a text that is in the house style but for the formatter."""
    assert ran.query
    comments = _depends_on_comments(ran.query)
    if formatter and can_inline(text):
        ran, text = _formatted(executor, log, ran, text, formatter)
    return ran, comments + text


def _with_macros(
    executor: Executor, plain: Candidate, text: str, style: HouseStyle
) -> tuple[Candidate, str]:
    """Calls the project's macros wherever there are rows to show that the result is the same."""
    has_rows = plain.result and plain.result.row_count
    if not (style.macros and has_rows) or OPENER.search(CALL.sub("", text)):
        return plain, text
    parsed, best, edits = parse(text, executor.catalog.dialect), plain, Edits()
    for edit in itertools.islice(macro_calls(parsed, style.macros), MAX_MACRO_CALLS):
        [(start, end)] = edit
        if all(end <= left or right <= start for left, right in edits):
            sql = expand_macros(splice(parsed.text, edits | edit), executor.catalog.macros)
            called = executor.run(sql, plain.generator)
            if called.columns == plain.columns and same_answer(executor, plain, called):
                best, edits = called, edits | edit
    return best, splice(parsed.text, edits) if edits else text


def same_answer(executor: Executor, old: Candidate, new: Candidate) -> bool:
    """Whether both give the same rows.

    Offline, only the number of columns is compared, so use it only for edits that are safe anyway.
    """
    if not (old.query and new.query and new.works):
        return False
    if executor.session and old.result:
        return executor.session.same(old.query, new.query, ordered=False)
    return len(old.columns) == len(new.columns)


def _rewrites(
    executor: Executor, winner: Candidate, layout: CteLayout, keep_names: bool
) -> Iterator[str]:
    """Restyled texts to try, the most thorough first."""
    ran = winner.result is not None  # without that, we may not know every column
    with suppress(Refused):
        # A revision may echo the old file's first lines.
        query = executor.guard.admit(_DEPENDS_ON.sub("", winner.query.text if winner.query else ""))
        text = (
            query.text if keep_names else with_named_outputs(query, winner.columns if ran else None)
        )
        named = executor.guard.admit(without_order(text, query.dialect))
        for list_columns in (ran and not layout.imports_every_column, False):
            imported = _with_import_ctes(named, list_columns)
            yield laid_out(imported, query.dialect, layout)
        yield imported
        if named.text != query.text:
            yield named.text


def _formatted(
    executor: Executor, log: UsageLog, plain: Candidate, text: str, formatter: Formatter
) -> tuple[Candidate, str]:
    log.progress.stage(f"Formatting with {formatter.name}")
    for output in formatter.styles(text):
        styled = executor.run(output, plain.generator)
        if styled.query and _means_the_same(plain, styled) and same_answer(executor, plain, styled):
            return styled, _file_text(styled.query)
    log.warn(
        f"The project uses {formatter.name}, but the SQL is not in its style: it is not installed "
        "here, it failed, or its text could not be shown to mean the same."
    )
    return plain, text


def _means_the_same(plain: Candidate, styled: Candidate) -> bool:
    """A formatter may change more than layout only if there are rows to compare."""
    if not (plain.query and styled.query) or _column_names(plain) != _column_names(styled):
        return False
    if plain.result and plain.result.row_count:
        return _constants(plain.query) == _constants(styled.query)
    return plain.query.canonical == styled.query.canonical


def _constants(query: Query) -> tuple[set[str], int]:
    """Its strings and its count of `= null`. Today's rows might not show a change to these."""
    strings = {node.name for node in query.tree.find_all(exp.Literal) if node.is_string}
    nulls = query.tree.find_all(exp.Null)
    return strings, sum(isinstance(null.parent, exp.EQ | exp.NEQ) for null in nulls)


def _column_names(candidate: Candidate) -> list[str]:
    return sorted(name.lower() for name in candidate.columns)


def _depends_on_comments(query: Query) -> str:
    """dbt doesn't know that a source is one of its own seeds, and might build them out of order."""
    sources = (table for table in query.tables if table.kind == "source")
    seeds = (next((ref for ref in table.refs if ref[0] == "ref"), None) for table in sources)
    return "".join(f"-- depends_on: {write_call(ref)}\n" for ref in seeds if ref)


def _with_import_ctes(query: Query, list_columns: bool) -> str:
    """Read each table once, in a CTE at the top. `list_columns` selects only the columns used."""
    parsed, mentions = reread(query.short_sql, query)
    tree = parsed.tree
    pseudo = any(_PSEUDO_COLUMNS.fullmatch(c.name.lower()) for c in tree.find_all(exp.Column))
    if pseudo or (isinstance(tree, exp.Subquery) and tree.unnest().args.get("with_")):
        return query.text
    existing_imports = {
        id(cte.node.this) for cte in top_ctes(parsed) if is_plain_read(cte.node.this)
    }
    read = (
        columns_read(query)
        if list_columns and not _uses_unnamed_columns(tree, existing_imports)
        else set()
    )

    # A short name that stays behind could be captured by a new CTE. A ref() can't.
    edits: Edits = {}
    moved: dict[str, list[Mention]] = {}
    for mention in mentions:
        if id(mention.node.parent_select) in existing_imports or not is_bare(mention.node):
            edits[mention.span] = write_call(mention.table.refs[0])
        else:
            moved.setdefault(mention.table.id, []).append(mention)
    imports, taken = [], {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for uses in moved.values():
        name = _import_name(uses, parsed, taken)
        taken.add(name.lower())
        imports.append(_import_cte(name, uses[0].table, read, parsed))
        for use in uses:
            edits.update(_redirect(name, use, parsed))
    if not imports:
        return query.text

    first, *rest = parsed.tokens
    block = ",\n\n".join(imports)
    if first.token_type is TokenType.WITH:
        last = rest[0] if rest[0].token_type is TokenType.RECURSIVE else first
        head, body = parsed.text[: last.end + 1], splice(parsed.text, edits)[last.end + 1 :]
        return f"{head} {block},\n\n{body.lstrip()}"
    head, body = parsed.text[: first.start], splice(parsed.text, edits)[first.start :]
    return f"{head}{keywords('with', parsed)} {block}\n\n{body}"


def _file_text(query: Query) -> str:
    """Like `dbt_sql`, but each ref() keeps its spelling, and no alias is added needlessly."""
    if FUNCTION_CALL.search(query.dbt_sql):
        return query.dbt_sql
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
    return splice(parsed.text, edits, escape)


def top_level_columns(table: Table) -> list[Column]:
    """Its columns, without the struct fields that the catalog lists beside them."""
    names = {column.name for column in table.columns}
    return [c for c in table.columns if "." not in c.name or c.name.split(".")[0] not in names]


def _uses_unnamed_columns(tree: exp.Expr, imports: set[int]) -> bool:
    """Whether a column can matter with no mention of it, as under `select distinct *`."""
    stars = (star for star in tree.find_all(exp.Star) if not isinstance(star.parent, exp.Count))
    return (
        any(id(star.parent_select) not in imports for star in stars)
        or any(join.method == "NATURAL" for join in tree.find_all(exp.Join))
        or bool(tree.find(exp.Columns, exp.Pivot))
    )


def _import_name(uses: list[Mention], parsed: Parsed, taken: set[str]) -> str:
    table, own_aliases = uses[0].table, {id(use.node.args.get("alias")) for use in uses}
    aliases = (
        alias for alias in parsed.tree.find_all(exp.TableAlias) if id(alias) not in own_aliases
    )
    others = (n for n in parsed.tree.find_all(exp.Table) if not any(n is u.node for u in uses))
    # BigQuery reads a column that has its table's name as the whole row.
    used = {node.name.lower() for node in (*aliases, *others, *parsed.tree.find_all(exp.Column))}
    short_name = re.sub(
        r"^(stg|int|fct|dim|raw)_(?=[a-z])", "", table.name.rpartition("__")[2].lower()
    )
    wanted = [table.name] if any(use.known_as for use in uses) else [short_name, table.name]
    numbered = (f"{table.name}_import{number or ''}" for number in itertools.count())
    names = (name for name in itertools.chain(wanted, numbered) if name.lower() not in taken | used)
    return quote_short(next(names), parsed.dialect)


def _import_cte(name: str, table: Table, read: set[tuple[str, str]], parsed: Parsed) -> str:
    columns = [column.name for column in top_level_columns(table)]
    roots = {column.split(".")[0] for table_id, column in read if table_id == table.id}
    listed = [quote(c, parsed.dialect) for c in columns if c in roots or (table.id, c) in read]
    source = write_call(table.refs[0])
    if not listed:
        return keywords("{} as (\n    select * from {}\n)", parsed).format(name, source)
    template = keywords("{} as (\n    select{}\n    from {}\n)", parsed)
    return template.format(name, select_list(listed, "    "), source)


def _redirect(name: str, use: Mention, parsed: Parsed) -> Edits:
    """Edits that make one mention of a table read the import CTE `name`."""
    alias = use.node.args.get("alias")
    if alias and alias.name == name and not alias.columns and not alias.this.quoted:
        return {(use.span[0], alias.this.meta["end"] + 1): name}
    known = use.known_as or name
    spelled = name if known == name else keywords("{} as {}", parsed).format(name, known)
    return {use.span: spelled} | dict.fromkeys(use.qualifiers, known)
