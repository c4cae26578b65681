"""Locates CTEs in a query's text, to move them with their comments, and spots plain reads."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.sql.edits import Span
from ssev_dbt.sql.mentions import Mention, find_mentions
from ssev_dbt.sql.names import TableNames
from ssev_dbt.sql.parsing import CLOSERS, OPENERS, Parsed, parse
from ssev_dbt.sql.query import Query


@dataclass(frozen=True)
class Cte:
    node: exp.CTE
    span: Span  # from its name to its closing parenthesis
    body: Span  # between its parentheses


def reread(text: str, query: Query) -> tuple[Parsed, list[Mention]]:
    """The tokens of one of a query's texts, and where it names its tables."""
    parsed = parse(text, query.dialect)
    return parsed, find_mentions(parsed, TableNames(Catalog(query.dialect, query.tables)))


def same_depth(parsed: Parsed, first: int) -> Iterator[int]:
    """The tokens from `first` to the end of its brackets, without those inside further brackets."""
    depth = 0
    for index in range(first, len(parsed.tokens)):
        kind = parsed.tokens[index].token_type
        depth -= kind in CLOSERS
        if depth < 0:
            return
        if depth == 0:
            yield index
        depth += kind in OPENERS


def top_ctes(parsed: Parsed) -> list[Cte]:
    clause, tokens, found = parsed.tree.args.get("with_"), parsed.tokens, []
    for node in clause.expressions if clause else ():
        name = parsed.token_at(node.args["alias"].this.meta["start"])
        brackets = (i for i in same_depth(parsed, name) if tokens[i].token_type in OPENERS)
        if node.args["alias"].columns:
            next(brackets)
        opener = next(brackets)
        closer = tokens[max(same_depth(parsed, opener + 1)) + 1]
        span = tokens[name].start, closer.end + 1
        found.append(Cte(node, span, (tokens[opener].end + 1, closer.start)))
    return found


def is_plain_read(select: exp.Expr) -> bool:
    """Whether this only picks or renames columns of one table, and keeps every row."""
    if not isinstance(select, exp.Select) or not _has_only(select, "expressions", "from_"):
        return False
    source = select.args["from_"].this if select.args.get("from_") else None
    items = (item.unalias() for item in select.selects)
    return (
        isinstance(source, exp.Table)
        and is_bare(source)
        and all(isinstance(i, exp.Column) or _is_all(i) for i in items)
    )


def only_reads(query: Query) -> bool:
    """Whether the whole query is a plain read of one table, perhaps through CTEs."""
    values = (i.unalias() for select in query.tree.find_all(exp.Select) for i in select.selects)
    return keeps_rows(query) and all(isinstance(v, exp.Column) or _is_all(v) for v in values)


def keeps_rows(query: Query) -> bool:
    """Whether it gives one row for each row of its one table."""
    tree = query.tree
    selects = tree.find_all(exp.Select)
    return (
        len(query.tables) == 1
        and not tree.find(exp.SetOperation, exp.AggFunc, exp.Explode, exp.Unnest, exp.Pivot)
        and all(_has_only(s, "expressions", "from_", "with_", "order") for s in selects)
        and all(map(is_bare, tree.find_all(exp.Table)))
    )


def is_bare(table: exp.Table) -> bool:
    """Whether it is read with no sample, hint or time travel."""
    return _has_only(table, "this", "db", "catalog", "alias", "joins")


def keywords(template: str, parsed: Parsed) -> str:
    """A template in the case that the query writes its own keywords in."""
    first = next(token for token in parsed.tokens if token.token_type not in OPENERS)
    return template.upper() if parsed.text[first.start].isupper() else template


def select_list(items: list[str], indent: str = "") -> str:
    """What follows the word SELECT."""
    return f" {items[0]}" if len(items) == 1 else ",".join(f"\n{indent}    {i}" for i in items)


def _is_all(item: exp.Expr) -> bool:
    return isinstance(item, exp.Star) and _has_only(item)


def _has_only(node: exp.Expr, *parts: str) -> bool:
    return all(part in parts or not value for part, value in node.args.items())
