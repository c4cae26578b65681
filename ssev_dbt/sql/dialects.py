"""What dialects are called, and how each spells a name or a string."""

import re
import string
from functools import cache, lru_cache

from sqlglot import Dialect, Dialects, exp
from sqlglot.dialects.dialect import NormalizationStrategy

from ssev_dbt.core.errors import UsageError, did_you_mean, nearest
from ssev_dbt.sql.reserved import reserved_words

# Engines that share most of their SQL.
POSTGRES = ("postgres", "redshift", "materialize", "risingwave")
MYSQL = ("mysql", "singlestore", "doris", "starrocks")
SPARK = ("hive", "spark", "spark2", "databricks")
_SPELLINGS = {
    "postgres": ("postgresql", "pg", "alloydb", "greenplum", "timescaledb", "cockroachdb"),
    "tsql": ("sqlserver", "mssql", "synapse", "azuresql", "transactsql"),
    "mysql": ("mariadb", "tidb"),
    "bigquery": ("bq", "googlesql"),
    "duckdb": ("motherduck",),
    "sqlite": ("sqlite3",),
    "spark": ("sparksql", "glue", "fabricspark"),
    "hive": ("impala",),
    "trino": ("starburst",),
}
_NAMES = {dialect.value: dialect.value for dialect in Dialects if dialect.value} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings
}
# Engines fold ASCII letters only, where Python would also turn the Kelvin sign into a k.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def dialect_for(adapter: str) -> str:
    """sqlglot's dialect for a dbt adapter, or "" for its generic one."""
    return _NAMES.get(re.sub(r"[-_ ]", "", adapter.lower()), "")


def known_dialect(name: str) -> str:
    if (dialect := dialect_for(name)) or name.lower() in ("ansi", "generic"):
        return dialect
    close = [_NAMES[spelling] for spelling in nearest(name, _NAMES, 1)]
    choices = ", ".join(sorted({"ansi", *_NAMES.values()}))
    raise UsageError(
        f"Unknown SQL dialect {name!r}.", did_you_mean(close, f"Choose from {choices}.")
    )


@cache
def engine(dialect: str) -> Dialect:
    return Dialect.get_or_raise(dialect)


def stored_name(name: str, dialect: str, quoted: bool = False) -> str:
    """The spelling that the engine keeps for a name written with or without quotes."""
    strategy = engine(dialect).normalization_strategy
    if not quoted and strategy is NormalizationStrategy.UPPERCASE:
        return name.translate(_UPPER)
    if not quoted and strategy is NormalizationStrategy.LOWERCASE and dialect:
        return name.translate(_LOWER)
    return name


def name_key(name: exp.Identifier, dialect: str) -> str:
    """Equal for two names of a CTE or an alias only if the engine takes them for the same."""
    if "INSENSITIVE" in engine(dialect).normalization_strategy.name:
        return name.name.translate(_LOWER)
    return stored_name(name.name, dialect, name.quoted)


@lru_cache(maxsize=10_000)
def quote(name: str, dialect: str) -> str:
    """Spell a name that the warehouse holds, with quotes only where they are needed."""
    if not _is_plain(name, dialect) or stored_name(name, dialect) != name:
        return _quoted(name, dialect)
    return name.lower() if stored_name("a", dialect) == "A" else name


def quote_short(name: str, dialect: str) -> str:
    """Spell a table's short name. The guard matches it in any case, so case needs no quotes."""
    return name if _is_plain(name, dialect) else _quoted(name, dialect)


def literal(text: str, dialect: str) -> str:
    return engine(dialect).generate(exp.Literal.string(text), copy=False)


def _is_plain(name: str, dialect: str) -> bool:
    return bool(_WORD.fullmatch(name)) and name.lower() not in reserved_words(engine(dialect))


def _quoted(name: str, dialect: str) -> str:
    return engine(dialect).generate(exp.to_identifier(name, quoted=True), copy=False)
