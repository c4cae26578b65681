"""Ports SQL between dialects. A port can change a value with no error, so always run it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import ErrorLevel
from sqlglot.tokens import TokenType

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused, Unparsable
from ssev_dbt.sql import jinja
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.names import Names, visible_cte
from ssev_dbt.sql.parsing import Parsed, parse, parse_tokens, readable

MAX_RESCUES = 4
# What gives each dialect away. Those with the most signs in a text are tried first.
_SIGNS = {
    "mysql": r"`|\b(?:ifnull|date_format|curdate|str_to_date|group_concat|timestampdiff|year|month"
    r"|date_sub|date_add|datediff)\s*\(|\blimit\s+\d+\s*,|\binterval\s+\d",
    "sqlite": r"\b(?:strftime|julianday|ifnull|iif|instr|group_concat|datetime)\s*\(|'now'",
    "postgres": r"::|\bilike\b|\b(?:to_char|date_part|age|string_agg)\s*\(|\binterval\s+'",
    "tsql": r"\btop\s*\(?\d|\[[a-z_][\w ]*\]|\b(?:getdate|isnull|len|datepart|dateadd|datediff"
    r"|convert|charindex|eomonth)\s*\(",
    "bigquery": r"`|\b(?:safe_\w+|format_date|parse_date|date_diff|date_sub|countif|timestamp_\w+)"
    r"\s*\(|\b(?:int64|float64)\b|,\s*(?:day|week|month|quarter|year)\s*\)",
    "snowflake": r"\bqualify\b|\b(?:iff|nvl|dateadd|datediff|listagg|div0|zeroifnull|to_varchar)\s*\(",
    "duckdb": r"\b(?:group|order)\s+by\s+all\b|\b(?:strftime|strptime|arg_max|date_diff)\s*\(",
}


def port(text: str, source: str, target: str, catalog: Catalog | None = None) -> str:
    """With a catalog, columns get their types first, on which division and dates depend."""
    return _port(text, source, target, catalog, ErrorLevel.IGNORE)


def rescues(text: str, target: str, catalog: Catalog | None = None) -> Iterator[str]:
    """Distinct readings of the text as another dialect, ported to the target, likeliest first."""
    signs = {
        source: len({sign.lower() for sign in re.findall(pattern, text, re.IGNORECASE)})
        for source, pattern in _SIGNS.items()
    }
    likely = sorted((source for source in signs if signs[source]), key=lambda s: -signs[s])
    seen = {text}
    for source in [*(source for source in likely if source != target), target]:
        with suppress(Refused):
            # sqlglot reads more than the engine does, so even the target's own reading may mend it.
            ported = _port(text, source, target, catalog, ErrorLevel.RAISE, keep_meaning=False)
            if ported not in seen and not _same_words(ported, text):
                seen.add(ported)
                yield ported
        if len(seen) > MAX_RESCUES:
            return


def _port(
    text: str,
    source: str,
    target: str,
    catalog: Catalog | None,
    unsupported: ErrorLevel,
    keep_meaning: bool = True,
) -> str:
    parsed = parse(text, source)
    tree = _with_comments(parsed)
    if not isinstance(tree, exp.Query | exp.Values | exp.Pivot):
        raise Unparsable("This is not a SQL query.", "Only a SELECT query can be ported.")
    with readable(source):
        if catalog:
            _set_types(tree, parsed, catalog)
        if not keep_meaning:
            _drop_habits(tree, text, target)
        ported = engine(target).generate(tree, pretty="\n" in text, unsupported_level=unsupported)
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
    """A model that slipped into another syntax did not mean that engine's NULL order or division."""
    own = engine(target)
    says_where = re.search(r"\bnulls\s+(?:first|last)\b", text, re.IGNORECASE)
    for ordered in () if says_where else tree.find_all(exp.Ordered):
        first = own.NULL_ORDERING == (
            "nulls_are_large" if ordered.args.get("desc") else "nulls_are_small"
        )
        ordered.set("nulls_first", first)
    for division in tree.find_all(exp.Div):
        if division.args.get("typed"):
            division.set("typed", own.TYPED_DIVISION)


def _same_words(a: str, b: str) -> bool:
    def words(text: str) -> list[str]:
        return [word for word in re.findall(r"\w+|[^\s;]", text.lower()) if word != "as"]

    return words(a) == words(b)
