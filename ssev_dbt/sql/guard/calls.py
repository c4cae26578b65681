"""Which functions a query may call.

Calls are found among the tokens, by the name that the engine will see. The tree won't do: sqlglot
gives one node to several names, and has nodes for functions that are not safe.
"""

import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from sqlglot import TokenType, exp

from ssev_dbt.core.errors import ReadsOutsideProject, Refused, Unparsable
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.parsing import Parsed, is_quoted

ALLOW_HINT = (
    "Use built-in functions, or list a function of yours under allow_functions in ssev.yml."
)
_ENGINES = ("duckdb", "postgres", "snowflake", "bigquery", "sqlite")
_WORD = re.compile(r"[^\W\d]|\$\w")


class Functions:
    def __init__(self, dialect: str, allowed: Iterable[str]) -> None:
        self._dialect = dialect
        self._traits = traits(dialect)
        self._allowed = {re.sub(r'["`]', "", name).lower() for name in allowed}

    def is_safe(self, name: str) -> bool:
        return name in self._allowed or name in safe_functions(self._dialect)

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
            is_syntax = not is_quoted(token) and name.split()[-1] in _listed("syntax")
            if (
                token.token_type.name.endswith("STRING")
                and not self._traits.mixes_names_and_strings
            ):
                continue  # as in `AT TIME ZONE 'UTC' (`: only SQLite takes a string for a name
            if not is_syntax and not self.is_safe(name) and not self._is_spelling(name):
                self._refuse(name)
            if not is_syntax or self.is_safe(name):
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
        if self._traits.same_functions_in_from or name in _listed("tables"):
            return
        if not self._allowed & {name, name.rpartition(".")[2]}:
            raise ReadsOutsideProject(
                f"The table function {name}() may read outside the project.",
                "Read only the project's tables.",
            )

    def _is_spelling(self, name: str) -> bool:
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
    lists = (dialect,) if dialect in _ENGINES else (*_ENGINES, "others")
    return frozenset().union(*map(_listed, lists))


def catalog_functions() -> frozenset[str]:
    return _listed("catalog")


@cache
def _listed(name: str) -> frozenset[str]:
    text = (Path(__file__).parent / "functions" / f"{name}.txt").read_text(encoding="utf-8")
    return frozenset(re.sub(r"#.*", "", text).split())
