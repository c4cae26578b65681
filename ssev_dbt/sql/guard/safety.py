"""Refuses statements and functions that may write, or read outside the project's tables."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from sqlglot import Token, TokenType, exp

from ssev_dbt.core.errors import NotReadOnly, ReadsOutsideProject, Refused, Unparsable
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.parsing import ONE_QUERY, Parsed, is_quoted, parse_tokens

_FORBIDDEN: tuple[tuple[tuple[type, ...], str], ...] = (
    ((exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable), "changes the database"),
    ((exp.Into,), "writes its result with INTO"),
    ((exp.Lock,), "locks rows"),
    ((exp.NextValueFor,), "advances a sequence"),
    ((exp.Describe, exp.Summarize, exp.Show, exp.ObjectIdentifier), "reads the system catalog"),
    ((exp.Command, exp.Set, exp.Pragma, exp.Use, exp.QueryTransform), "holds a command"),
    ((exp.Operator,), "calls an operator by name"),
    ((exp.Parameter, exp.SessionParameter, exp.Placeholder), "holds a variable or a placeholder"),
)
_FORBIDDEN_TYPES = tuple(kind for kinds, _ in _FORBIDDEN for kind in kinds)
_QUERY_STARTS = {"select", "with", "from", "table", "values", "pivot", "unpivot", "("}
_NESTED_STARTS = _QUERY_STARTS - {"("} | {"summarize", "describe", "desc", "show"}
_STATEMENTS = frozenset(
    """alter analyze attach backup begin call checkpoint comment commit copy create dbcc declare
    delete deny describe detach do drop exec execute explain export get grant import insert install
    kill load lock merge pragma put reconfigure replace reset restore revert revoke rollback set
    setuser show shutdown summarize truncate undrop unload update use vacuum waitfor""".split()  # noqa: SIM905
)
# T-SQL needs no semicolon between statements, and sqlglot takes a lone word for an alias.
_NOT_IN_TSQL = _STATEMENTS - {"comment", "copy", "export", "import", "load", "replace", "show"} | {
    "updlock", "xlock", "tablock", "tablockx", "holdlock",
}  # fmt: skip
_RECORD_FIELDS = {"key", "value", "ordinality", "*"}
ALLOW_HINT = (
    "Use built-in functions, or list a function of yours under allow_functions in ssev.yml."
)
_ENGINES = ("duckdb", "postgres", "snowflake", "bigquery", "sqlite")
# The lists in `functions/` of each dialect. One that is not here has `_GENERAL`, as has one whose
# own list comes from its docs, which may miss a name.
_GENERAL = (*_ENGINES, "others")
_FUNCTION_LISTS = {
    **{name: (name,) for name in (*_ENGINES, "clickhouse", "spark", "trino")},
    "athena": ("trino", *_GENERAL),
    "databricks": ("databricks", "spark", *_GENERAL),
    "fabric": ("tsql", *_GENERAL),
    "redshift": ("redshift", *_GENERAL),
    "tsql": ("tsql", *_GENERAL),
}
_WORD = re.compile(r"[^\W\d]|\$\w")


class Functions:
    """Which functions a query may call.

    Calls are found among the tokens, by the name that the engine will see. In the tree, sqlglot
    gives one node to several names, and has nodes for functions that are not safe.
    """

    def __init__(self, dialect: str, allowed: Iterable[str], own: Collection[str] = ()) -> None:
        """`own` holds the exact spellings of the project's function nodes."""
        self._own = own
        self._dialect = dialect
        self._traits = traits(dialect)
        self._allowed = {re.sub(r'["`]', "", name).lower() for name in allowed}

    def is_safe(self, name: str) -> bool:
        safe = safe_functions(self._dialect)
        if name in self._allowed or name in safe:
            return True
        return any(
            name.endswith(suffix) and self.is_safe(name.removesuffix(suffix))
            for suffix in self._traits.aggregate_suffixes
        )

    def check_calls(self, parsed: Parsed, aliases: Collection[int | None]) -> set[int]:
        """Check each `name(` that isn't syntax or an alias. Returns the indexes of their `(`."""
        tokens = parsed.tokens
        brackets = set()
        for index, token in enumerate(tokens[:-1]):
            if tokens[index + 1].token_type is not TokenType.L_PAREN or token.start in aliases:
                continue
            if not is_quoted(token) and not _WORD.match(token.text):
                continue
            name = _dotted_name(parsed, index)
            is_syntax = not is_quoted(token) and name.split()[-1] in _function_list("syntax")
            if (
                token.token_type.name.endswith("STRING")
                and not self._traits.mixes_names_and_strings
            ):
                continue  # as in `AT TIME ZONE 'UTC' (`: only SQLite takes a string for a name
            is_safe = name in self._own or self.is_safe(name)
            if not is_syntax and not is_safe and not self._is_safe_with_prefix(name):
                self._refuse(name)
            if not is_syntax or is_safe:
                brackets.add(index + 1)
        return brackets

    def check_source(self, source: exp.Expr, parsed: Parsed) -> None:
        """In FROM, a harmless function's name may mean another: DuckDB's histogram reads files."""
        call = source.this
        if isinstance(source, exp.Table) and isinstance(call, exp.Identifier):
            return
        if isinstance(call, exp.Subquery | exp.Unnest | exp.Explode | exp.TableFromRows):
            return
        call = call.expression if isinstance(call, exp.Dot) else call
        if source.args.get("rows_from") or isinstance(call, exp.Values):
            return
        if not isinstance(call, exp.Func) or isinstance(call, exp.Cast):
            raise Refused("The query reads something that is not a table.", "Name a table.")
        if "start" in call.meta:
            name = _dotted_name(parsed, parsed.token_at(call.meta["start"]))
        else:
            name = call.sql_name().lower()
        if self._traits.same_functions_in_from or name in _function_list("tables"):
            return
        if not self._allowed & {name, name.rpartition(".")[2]}:
            raise ReadsOutsideProject(
                f"The table function {name}() may read outside the project.",
                "Read only the project's tables.",
            )

    def _is_safe_with_prefix(self, name: str) -> bool:
        """Whether this is a safe function's name with something harmless before it."""
        prefix, _, rest = name.partition(".")
        if prefix == self._traits.builtin_prefix:
            return self.is_safe(rest)
        last = name.rpartition(".")[2]
        return last in self._allowed or (self._traits.has_method_calls and self.is_safe(last))

    def _refuse(self, name: str) -> None:
        if name in safe_functions(""):
            raise Unparsable(
                f"The function {name}() is not a {self._dialect} function.",
                f"Use what {self._dialect} has for it.",
            )
        raise Refused(f"The function {name}() is not known to be safe.", ALLOW_HINT)


def _dotted_name(parsed: Parsed, index: int) -> str:
    parts = [parsed.tokens[index].text]
    while index > 1 and parsed.tokens[index - 1].token_type is TokenType.DOT:
        index -= 2
        parts.append(parsed.tokens[index].text)
    return ".".join(reversed(parts)).lower() or '""'


@cache
def safe_functions(dialect: str) -> frozenset[str]:
    return frozenset().union(*map(_function_list, _FUNCTION_LISTS.get(dialect, _GENERAL)))


def catalog_functions() -> frozenset[str]:
    return _function_list("catalog")


@cache
def _function_list(name: str) -> frozenset[str]:
    text = (Path(__file__).parent / "functions" / f"{name}.txt").read_text(encoding="utf-8")
    return frozenset(re.sub(r"#.*", "", text).split())


def check_reads_only(parsed: Parsed) -> None:
    """The part of `check_safe` that holds whatever functions are allowed."""
    _check_root(parsed)
    for node in parsed.tree.walk():
        _check_kind(node, parsed.dialect)


def check_safe(parsed: Parsed, functions: Functions) -> None:
    _check_root(parsed)
    nodes = list(parsed.tree.walk())
    _check_nodes(nodes, parsed, functions)
    _check_keywords(parsed)
    aliases = {
        node.this.meta.get("start")
        for node in nodes
        if isinstance(node, exp.TableAlias) and isinstance(node.this, exp.Identifier)
    }
    calls = functions.check_calls(parsed, aliases)
    # sqlglot drops or flattens some arguments of the functions that it knows.
    seen = {_table_start(node) for node in nodes if isinstance(node, exp.Table)}
    for subquery in _subqueries_in(calls, parsed):
        inner = list(subquery.walk())
        _check_nodes(inner, parsed, functions)
        if any(isinstance(node, exp.Table) and _table_start(node) not in seen for node in inner):
            raise Refused("A subquery is passed where a function takes none.", "Move it to a CTE.")


def check_fields(parsed: Parsed, functions: Functions, columns: Collection[str]) -> None:
    """Postgres runs `(x).f`, and `x.f` where x is a function's result, as the call `f(x)`."""
    results: dict[str, set[str]] = {}  # the columns of each function in FROM, by its alias
    for source in parsed.tree.find_all(exp.Table, exp.Lateral, exp.Unnest):
        if isinstance(source.this, exp.Identifier | exp.Subquery):
            continue
        # A function's one column takes the alias for its name, unless it is given another.
        own = {name.lower() for name in source.alias_column_names or [source.alias]}
        if isinstance(offset := source.args.get("offset"), exp.Identifier):
            own.add(offset.name.lower())
        alias = source.alias.lower()
        results[alias] = results.get(alias, own) & own
    for node in parsed.tree.find_all(exp.Dot, exp.Column):
        name = node.name.lower()
        if isinstance(node, exp.Dot):
            is_call = isinstance(node.expression, exp.Identifier)
        else:
            owner = node.text("table").lower()
            # A function with no alias is known by its own name.
            is_unaliased_call = "" in results and functions.is_safe(owner)
            is_result = bool(owner) and (owner in results or is_unaliased_call)
            is_call = is_result and name not in results.get(owner, ())
        if is_call and not (name in _RECORD_FIELDS or name in columns or functions.is_safe(name)):
            raise Refused(f"Postgres may run .{node.name} as a function.", ALLOW_HINT)


def _check_root(parsed: Parsed) -> None:
    first = parsed.text[parsed.tokens[0].start : parsed.tokens[0].end + 1].lower()
    if first in _STATEMENTS:
        raise NotReadOnly(f"{first.upper()} is not a query.", ONE_QUERY)
    if isinstance(parsed.tree, _FORBIDDEN_TYPES):
        return  # _check_kind says what it does
    is_query = isinstance(parsed.tree, exp.Query | exp.Values | exp.Pivot)
    if not is_query or first not in _QUERY_STARTS:
        raise Unparsable("This is not a SQL query.", ONE_QUERY)


def _check_kind(node: exp.Expr, dialect: str) -> None:
    if isinstance(node, _FORBIDDEN_TYPES) and not _is_column_number(node, dialect):
        what = next(what for kinds, what in _FORBIDDEN if isinstance(node, kinds))
        raise NotReadOnly(f"The query {what}.", ONE_QUERY)


def _check_nodes(nodes: list[exp.Expr], parsed: Parsed, functions: Functions) -> None:
    for node in nodes:
        _check_kind(node, parsed.dialect)
        if isinstance(node, exp.Query) and (node.args.get("settings") or node.args.get("format")):
            raise NotReadOnly("The query changes settings.", ONE_QUERY)
        if isinstance(node, exp.Select) and not node.expressions:
            raise Unparsable("A SELECT lists no columns.", "List them.")
        if isinstance(node, exp.In) and _may_name_table(node, parsed.dialect):
            raise Unparsable("IN is followed by a bare name.", "Write IN (SELECT ...).")
        if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows):
            functions.check_source(node, parsed)


def _check_keywords(parsed: Parsed) -> None:
    lacks_semicolons = not traits(parsed.dialect).needs_semicolons
    for previous, token in zip(parsed.tokens, parsed.tokens[1:], strict=False):
        word = token.text.lower()
        if previous.token_type is TokenType.DOT:
            if word in ("nextval", "currval"):
                raise NotReadOnly("The query reads a sequence.", ONE_QUERY)
        elif lacks_semicolons and word in _NOT_IN_TSQL and parsed.text[token.start].isalpha():
            raise NotReadOnly(f"{word.upper()} has no place in a query.", ONE_QUERY)


def _may_name_table(node: exp.In, dialect: str) -> bool:
    """`x IN y` looks in a list on DuckDB, but reads table y on SQLite and ClickHouse."""
    if traits(dialect).in_takes_a_list_column or isinstance(node.parent, exp.Pivot):
        return False
    lone_name = len(node.expressions) == 1 and isinstance(node.expressions[0].unnest(), exp.Column)
    return bool(node.args.get("field")) or (
        traits(dialect).in_brackets_may_name_table and lone_name
    )


def _is_column_number(node: exp.Expr, dialect: str) -> bool:
    return (
        traits(dialect).has_column_numbers
        and isinstance(node, exp.Parameter)
        and node.name.isdigit()
    )


def _table_start(table: exp.Table) -> int | None:
    return next((part.meta["start"] for part in table.walk() if "start" in part.meta), None)


def _subqueries_in(calls: set[int], parsed: Parsed) -> Iterator[exp.Expr]:
    """Each subquery between the brackets of a call, parsed on its own."""
    opened: list[int] = []
    for index, token in enumerate(parsed.tokens):
        if token.token_type is TokenType.L_PAREN:
            opened.append(index)
        elif token.token_type is TokenType.R_PAREN and opened:
            in_call = not calls.isdisjoint(opened)
            start = opened.pop()
            if in_call and _opens_subquery(parsed.tokens[start + 1], index - start):
                yield parse_tokens(parsed.tokens[start : index + 1], parsed.text, parsed.dialect)


def _opens_subquery(first: Token, length: int) -> bool:
    is_word = first.token_type not in (TokenType.STRING, TokenType.IDENTIFIER, TokenType.VAR)
    return is_word and length > 2 and first.text.lower() in _NESTED_STARTS
