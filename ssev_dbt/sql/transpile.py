"""Ports SQL between dialects. A port can change a value with no error, so always run it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import TokenType, exp
from sqlglot.errors import ErrorLevel

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql import jinja
from ssev_dbt.sql.accents import likely_dialects
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.names import Names, visible_cte
from ssev_dbt.sql.parsing import MAX_LENGTH, Parsed, parse, parse_tokens, readable
from ssev_dbt.sql.safety import check_reads_only

MAX_RESCUES = 4


def port(text: str, source: str, target: str, catalog: Catalog | None = None) -> str:
    """With a catalog, columns get their types first, on which division and dates depend."""
    return _port(text, source, target, catalog, is_rescue=False)


def rescues(text: str, target: str, catalog: Catalog | None = None) -> Iterator[str]:
    """Distinct readings of the text as another dialect, ported to the target, likeliest first."""
    seen = {text}
    for source in likely_dialects(text, target) if len(text) <= MAX_LENGTH else ():
        with suppress(Refused):
            ported = _port(text, source, target, catalog, is_rescue=True)
            if ported not in seen and not _same_words(ported, text):
                seen.add(ported)
                yield ported
        if len(seen) > MAX_RESCUES:
            return


def _port(text: str, source: str, target: str, catalog: Catalog | None, is_rescue: bool) -> str:
    parsed = parse(text, source)
    with readable(source):
        # The target may have no word for a write or a lock, and the port would quietly lose it.
        check_reads_only(parsed)
        tree = _with_comments(parsed)
        if catalog:
            _set_types(tree, parsed, catalog)
        if is_rescue:
            _drop_habits(tree, text, target)
        _keep_whole_division(tree, target)
        level = ErrorLevel.RAISE if is_rescue else ErrorLevel.IGNORE
        ported = engine(target).generate(tree, pretty="\n" in text, unsupported_level=level)
    calls = {f"__ref_{start}__": jinja.write_call(ref) for start, ref in parsed.calls.items()}
    return re.sub(r"__ref_\d+__", lambda name: calls.get(name[0], name[0]), ported)


def _with_comments(parsed: Parsed) -> exp.Expr:
    if not re.search(r"--|/\*|#|//", parsed.text) or "sqlglot." in parsed.text:
        return parsed.tree
    with readable(parsed.dialect):
        for token in engine(parsed.dialect).tokenize(parsed.text):
            if token.token_type is not TokenType.SEMICOLON:
                parsed.tokens[parsed.token_at(token.start)].comments += token.comments
    return parse_tokens(parsed.tokens, parsed.text, parsed.dialect)


def _set_types(tree: exp.Expr, parsed: Parsed, catalog: Catalog) -> None:
    """Type each column whose name has one type in the query's tables, and what is made from it."""
    from sqlglot.optimizer.annotate_types import annotate_types

    from ssev_dbt.sql.resolve import data_type

    types: dict[str, set[exp.DataType]] = {}
    for table in _tables(tree, parsed, Names(catalog)):
        for column in table.columns:
            kind = data_type(column.type, catalog.dialect)
            types.setdefault(column.name.lower(), set()).add(kind)
    computed = {
        alias.alias.lower()
        for alias in tree.find_all(exp.Alias)
        if not isinstance(alias.this, exp.Column) or alias.this.name.lower() != alias.alias.lower()
        if alias.parent is not tree
    }
    for node in tree.find_all(exp.Column):
        kinds = types.get(node.name.lower(), set())
        if len(kinds) == 1 and node.name.lower() not in computed:
            node.type = next(iter(kinds))
    annotate_types(tree, dialect=parsed.dialect, overwrite_types=False)


def _tables(tree: exp.Expr, parsed: Parsed, names: Names) -> Iterator[Table]:
    for node in tree.find_all(exp.Table):
        if isinstance(node.this, exp.Identifier) and not visible_cte(
            node.this, node, parsed.dialect
        ):
            ref = parsed.calls.get(node.this.meta.get("start", -1))
            with suppress(Refused):
                yield names.by_ref(ref) if ref else names.by_name([p.name for p in node.parts])


def _drop_habits(tree: exp.Expr, text: str, target: str) -> None:
    """A slip into another syntax does not ask for that engine's NULL order or division."""
    own = engine(target)
    says_where = re.search(r"\bnulls\s+(?:first|last)\b", text, re.IGNORECASE)
    for ordered in () if says_where else tree.find_all(exp.Ordered):
        first = (
            "nulls_are_large" if ordered.args.get("desc") else "nulls_are_small"
        ) == own.NULL_ORDERING
        ordered.set("nulls_first", first)
    for division in tree.find_all(exp.Div):
        if division.args.get("typed"):
            division.set("typed", own.TYPED_DIVISION)


def _keep_whole_division(tree: exp.Expr, target: str) -> None:
    """Where 7 / 2 is 3, sqlglot would port it as a cast of 3.5, which rounds to 4."""
    if engine(target).TYPED_DIVISION:
        return
    for division in reversed(list(tree.find_all(exp.Div))):
        sides = division.this, division.expression
        if division.args.get("typed") and all(
            s.is_type(*exp.DataType.INTEGER_TYPES) for s in sides
        ):
            if target in ("duckdb", "bigquery", "mysql", "spark", "databricks"):
                whole: exp.Expr = exp.IntDiv(this=sides[0], expression=sides[1])
            else:
                quotient = exp.Div(this=sides[0], expression=sides[1])
                whole = exp.cast(exp.Anonymous(this="TRUNC", expressions=[quotient]), "bigint")
            whole.type = division.type
            division.replace(whole)


def _same_words(a: str, b: str) -> bool:
    def words(text: str) -> list[str]:
        return [word for word in re.findall(r"\w+|[^\s;]", text.lower()) if word != "as"]

    return words(a) == words(b)
