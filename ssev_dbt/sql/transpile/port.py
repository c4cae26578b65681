"""Ports SQL between dialects. A port can change a value with no error, so always run it."""

import re
from contextlib import suppress

from sqlglot import TokenType, exp
from sqlglot.errors import ErrorLevel

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.guard.safety import check_reads_only
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.parsing import MAX_LENGTH, Parsed, parse, parse_tokens, readable
from ssev_dbt.sql.transpile.detect import likely_dialects
from ssev_dbt.sql.transpile.transpilation import Transpilation


def port(text: str, source: str, target: str, catalog: Catalog | None = None) -> str:
    """With a catalog, columns get their types first, on which division and dates depend."""
    return port_with(text, Transpilation(source, target), catalog)


def ports_from_other_dialects(text: str, target: str, catalog: Catalog | None = None) -> list[str]:
    """Distinct readings of the text as another dialect, ported to the target, likeliest first.

    There are none if any of them holds something that its dialect and the target read apart.
    """
    readings: dict[str, None] = {}
    for source in likely_dialects(text, target) if len(text) <= MAX_LENGTH else ():
        with suppress(Refused):
            ported, is_sure = _rescue(text, Transpilation(source, target), catalog)
            if _same_words(ported, text):
                continue
            if not is_sure:
                return []
            readings[ported] = None
    return list(readings)


def port_with(text: str, way: Transpilation, catalog: Catalog | None) -> str:
    from ssev_dbt.sql.transpile.rewrites import keep_meaning

    parsed = parse(text, way.source)
    with readable(way.source):
        tree = _typed_tree(parsed, catalog)
        keep_meaning(tree, way)
        return _written(tree, text, parsed, way, ErrorLevel.IGNORE)


def _rescue(text: str, way: Transpilation, catalog: Catalog | None) -> tuple[str, bool]:
    """The port, and whether nothing else can have been meant in that dialect."""
    from ssev_dbt.sql.transpile.rewrites import has_one_meaning

    parsed = parse(text, way.source)
    with readable(way.source):
        tree = _typed_tree(parsed, catalog)
        _drop_habits(tree, text, way.target)
        is_sure = has_one_meaning(tree, way)
        return _written(tree, text, parsed, way, ErrorLevel.RAISE), is_sure


def _written(
    tree: exp.Expr, text: str, parsed: Parsed, way: Transpilation, level: ErrorLevel
) -> str:
    writer = engine(way.target).generator(pretty="\n" in text, unsupported_level=level)
    ported = writer.generate(tree)
    for message in writer.unsupported_messages:
        way.unported("no equivalent", None, f"{message.rstrip('.')}.")
    calls = {f"__ref_{start}__": write_call(ref) for start, ref in parsed.calls.items()}
    return re.sub(r"__ref_\d+__", lambda name: calls.get(name[0], name[0]), ported)


def _typed_tree(parsed: Parsed, catalog: Catalog | None) -> exp.Expr:
    """The tree with its comments, unless one could give sqlglot orders."""
    from ssev_dbt.sql.transpile.column_types import set_types
    from ssev_dbt.sql.transpile.time_formats import hide_formats

    # The target may have no word for a write or a lock, and the port would quietly lose it.
    check_reads_only(parsed)
    if "sqlglot." not in parsed.text:
        for token in engine(parsed.dialect).tokenize(parsed.text):
            if token.token_type is not TokenType.SEMICOLON:
                parsed.tokens[parsed.token_at(token.start)].comments += token.comments
    hide_formats(parsed.tokens, parsed.dialect)
    tree = parse_tokens(parsed.tokens, parsed.text, parsed.dialect)
    set_types(tree, parsed, catalog)
    return tree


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
        division.set("typed", own.TYPED_DIVISION)
        division.set("safe", own.SAFE_DIVISION)


def _same_words(a: str, b: str) -> bool:
    def words(text: str) -> list[str]:
        return [word for word in re.findall(r"\w+|[^\s;]", text.lower()) if word != "as"]

    return words(a) == words(b)
