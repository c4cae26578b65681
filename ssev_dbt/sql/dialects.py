"""What dialects are called, how they differ, and how each spells a name or a string."""

import re
import string
from dataclasses import replace
from functools import cache, lru_cache

from sqlglot import Dialect, Dialects, exp
from sqlglot.dialects.dialect import NormalizationStrategy

from ssev_dbt.core.errors import UsageError, did_you_mean, nearest
from ssev_dbt.sql.traits import Traits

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
_ALWAYS_RESERVED = """
all and any as asc between by case cast check collate column constraint create cross
current_date current_time current_timestamp current_user default delete desc distinct drop else
end except exists false for foreign from full group having in inner insert intersect interval
into is join lateral left like limit natural not null on or order outer primary references right
select set table then to true union unique update using values when where window with"""
_RESERVED = {
    "duckdb": """anti asof at columns describe glob ilike isnull lambda map notnull pivot
        pivot_longer pivot_wider positional qualify semi show struct summarize try_cast unpack
        unpivot""",
    "postgres": """analyse analyze array asymmetric authorization binary both collation concurrently
        current_catalog current_role current_schema deferrable do fetch freeze grant ilike initially
        isnull leading localtime localtimestamp notnull offset only overlaps placing returning
        session_user similar some symmetric system_user tablesample trailing user variadic
        verbose""",
    "snowflake": """account alter asof connect connection current database following grant
        gscluster ilike increment issue localtime localtimestamp match_condition minus of
        organization qualify regexp revoke rlike row rows sample schema some start tablesample
        trigger try_cast view whenever""",
    "sqlite": """add alter autoincrement commit deferrable escape index indexed isnull nothing
        notnull raise returning transaction""",
    "tsql": """add alter backup begin break browse bulk checkpoint close commit compute contains
        continue convert current cursor database declare deny disk double dump escape exec execute
        exit external fetch file function goto grant identity if index key kill load merge national
        of off open option over percent pivot plan print proc procedure public read restore return
        revert revoke rollback rowcount rule save schema shutdown some statistics top tran
        transaction trigger truncate unpivot use user view waitfor while""",
    "oracle": """access add alter audit char cluster comment connect current date decimal file float
        grant index initial integer level lock long minus mode number of option prior public raw
        resource row rowid rownum rows session share size start sysdate trigger uid user view""",
}


# What each family of engines has in common.
_LIKE_POSTGRES = Traits(
    "",
    field_may_be_call=True,
    log_is_base_10=True,
    greatest_skips_null=True,
    backslash_escapes_like=True,
    text_cast_truncates=True,
    adds_days_to_dates=True,
    date_plus_interval_is_timestamp=True,
    extracts_dow=True,
)
_LIKE_MYSQL = Traits(
    "",
    division_has_fixed_scale=True,
    integer_cast_of_text_differs=True,
    backslash_escapes_like=True,
    text_cast_truncates=True,
    week_starts_on_sunday=True,
)
_LIKE_SPARK = Traits(
    "",
    prompt_notes="Quote names with backticks: double quotes make a string. "
    "DATEDIFF(later, earlier) gives days. DATE_FORMAT takes patterns such as 'yyyy-MM'.",
    is_column_store=True,
    regex_search="{} rlike {}",
    integer_cast_truncates=True,
    greatest_skips_null=True,
    backslash_escapes_like=True,
)
_LIKE_TRINO = Traits(
    "",
    prompt_notes="/ truncates integers. A date can't be compared with a string: write "
    "DATE '2024-01-31'. DATE_DIFF('day', earlier, later) and DATE_ADD('day', 1, d) take a quoted "
    "unit. There is no ::, ILIKE or QUALIFY, and GROUP BY can't name an alias.",
    is_column_store=True,
    regex_search="regexp_like({}, {})",
    has_only_fetch_with_ties=True,
)
_LIKE_TSQL = Traits(
    "",
    recursive_is_implied=True,
    needs_semicolons=False,
    integer_avg_truncates=True,
    division_has_fixed_scale=True,
    integer_cast_truncates=True,
    integer_cast_of_text_differs=True,
    concat_skips_null=True,
    ignores_trailing_blanks=True,
    adds_days_to_timestamps=True,
    has_percent_and_ties=True,
    default_decimal=(18, 0),
)
_TRAITS = {
    "": Traits("SQL"),
    "athena": replace(_LIKE_TRINO, title="Athena"),
    "bigquery": Traits(
        "BigQuery",
        prompt_notes="DATE_TRUNC(d, MONTH) and DATE_DIFF(later, earlier, DAY) take a bare date "
        "part. A DATE can't be compared with a TIMESTAMP uncast. Use SAFE_DIVIDE, and UNNEST for "
        "arrays.",
        incremental_strategies=("merge",),
        is_column_store=True,
        regex_search="regexp_contains({}, {})",
        splits_names_at_dots=True,
        reads_arrays_in_from=True,
        builtin_prefix="safe",
        has_one_integer_type=True,
        integer_cast_of_text_differs=True,
        backslash_escapes_like=True,
        week_starts_on_sunday=True,
        has_qualify=True,
        default_decimal=(38, 9),
    ),
    "clickhouse": Traits(
        "ClickHouse",
        prompt_notes="An outer join fills unmatched columns with 0 or '', not NULL, unless they "
        "are Nullable: use LEFT ANTI JOIN or NOT IN to find rows with no match. An alias hides a "
        "column of the same name everywhere, so never reuse a column's name for an aggregate.",
        is_column_store=True,
        not_in_skips_null=True,
        regex_search="match({}, {})",
        aggregate_suffixes=(
            "if",
            "array",
            "distinct",
            "ornull",
            "ordefault",
            "merge",
            "state",
            "map",
            "foreach",
        ),
        in_brackets_may_name_table=True,
        integer_cast_truncates=True,
        backslash_escapes_like=True,
    ),
    "databricks": replace(
        _LIKE_SPARK, title="Databricks", incremental_strategies=("merge",), has_qualify=True
    ),
    "doris": replace(_LIKE_MYSQL, title="Doris"),
    "duckdb": Traits(
        "DuckDB",
        prompt_notes="/ gives a fraction and // an integer. Use date_trunc('month', d), "
        "strftime(d, '%Y-%m') and date_diff('day', earlier, later). QUALIFY filters on a window.",
        incremental_strategies=("delete+insert",),
        is_column_store=True,
        regex_search="regexp_matches({}, {})",
        hashes_any_values=True,
        integer_sums_widen=True,
        using_columns_come_first=False,
        first_repeated_name_wins=True,
        describe_is_a_query=True,
        in_takes_a_list_column=True,
        has_method_calls=True,
        log_is_base_10=True,
        greatest_skips_null=True,
        concat_skips_null=True,
        adds_days_to_dates=True,
        date_plus_interval_is_timestamp=True,
        extracts_dow=True,
        has_qualify=True,
    ),
    "exasol": Traits("Exasol", has_connect_by=True),
    "fabric": replace(_LIKE_TSQL, title="Fabric"),
    "hive": replace(_LIKE_SPARK, title="Hive"),
    "materialize": replace(_LIKE_POSTGRES, title="Materialize"),
    "mysql": replace(
        _LIKE_MYSQL,
        title="MySQL",
        has_dual=True,
        rounds_floats_to_even=True,
        ignores_case=True,
        sorts_by_locale=True,
        default_decimal=(10, 0),
    ),
    "oracle": Traits(
        "Oracle",
        has_dual=True,
        table_alias_takes_as=False,
        recursive_is_implied=True,
        text_cast_truncates=True,
        adds_days_to_dates=True,
        adds_days_to_timestamps=True,
        extracts_fractional_seconds=True,
        has_percent_and_ties=True,
        has_connect_by=True,
        default_decimal=(38, 12),
    ),
    "postgres": replace(
        _LIKE_POSTGRES,
        title="PostgreSQL",
        prompt_notes="Dividing two integers drops the fraction. round(x, 2) needs a numeric. There "
        "is no QUALIFY, and WHERE and HAVING can't use an output alias. DESC puts NULLs first.",
        incremental_strategies=("delete+insert",),  # MERGE needs version 15
        regex_search="{} ~ {}",
        integer_sums_widen=True,
        builtin_prefix="pg_catalog",
        same_functions_in_from=True,
        rounds_floats_to_even=True,
        concat_skips_null=True,
        sorts_by_locale=True,
        extracts_fractional_seconds=True,
        has_only_fetch_with_ties=True,
        default_decimal=(38, 12),
    ),
    "presto": Traits("Presto", has_only_fetch_with_ties=True),
    "redshift": replace(
        _LIKE_POSTGRES,
        title="Redshift",
        incremental_strategies=("delete+insert",),
        integer_avg_truncates=True,
        division_has_fixed_scale=True,
        ignores_trailing_blanks=True,
        adds_days_to_timestamps=True,
        has_qualify=True,
        has_connect_by=True,
        default_decimal=(18, 0),
    ),
    "risingwave": replace(_LIKE_POSTGRES, title="Risingwave"),
    "singlestore": replace(_LIKE_MYSQL, title="Singlestore"),
    "snowflake": Traits(
        "Snowflake",
        prompt_notes="Use DATEDIFF(day, earlier, later) and DATEADD(day, n, d). Read a VARIANT as "
        "v:field::string, and an array with LATERAL FLATTEN. DESC puts NULLs first.",
        incremental_strategies=("merge", "delete+insert"),
        is_column_store=True,
        bills_running_time=True,
        regex_search="regexp_instr({}, {}) > 0",
        hashes_any_values=True,
        integer_sums_widen=True,
        has_dual=True,
        recursive_is_implied=True,
        has_column_numbers=True,
        has_one_integer_type=True,
        division_has_fixed_scale=True,
        adds_days_to_dates=True,
        extracts_dow=True,
        has_qualify=True,
        has_connect_by=True,
    ),
    "spark": replace(_LIKE_SPARK, title="Spark"),
    "spark2": replace(_LIKE_SPARK, title="Spark2"),
    "sqlite": Traits(
        "SQLite",
        prompt_notes="Dividing two integers drops the fraction. Dates are text: use "
        "strftime('%Y-%m', d) and julianday. There is no QUALIFY, ILIKE or date_trunc.",
        enforces_types=False,
        subquery_takes_first_row=True,
        has_glob=True,
        mixes_names_and_strings=True,
        recursive_is_implied=True,
        on_sees_later_tables=True,
        using_columns_come_first=False,
        integer_cast_truncates=True,
        integer_cast_of_text_differs=True,
        log_is_base_10=True,
        default_decimal=(38, 12),
    ),
    "starrocks": replace(_LIKE_MYSQL, title="Starrocks"),
    "trino": replace(_LIKE_TRINO, title="Trino", incremental_strategies=("merge", "delete+insert")),
    "tsql": replace(
        _LIKE_TSQL,
        title="T-SQL",
        greatest_skips_null=True,
        ignores_case=True,
        text_cast_truncates=True,
        sorts_by_locale=True,
        week_starts_on_sunday=True,
    ),
}


def traits(dialect: str) -> Traits:
    return _TRAITS.get(dialect) or Traits(dialect.title())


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
    return bool(_WORD.fullmatch(name)) and name.lower() not in _reserved_words(engine(dialect))


@cache
def _reserved_words(engine: Dialect) -> frozenset[str]:
    """Words that need quotes as a name, for the engine or for sqlglot."""
    parser = engine.parser_class
    family = [_RESERVED.get(kind.__name__.lower(), "") for kind in type(engine).__mro__]
    keywords = engine.tokenizer_class.KEYWORDS
    unreadable = (word for word, kind in keywords.items() if kind not in parser.ID_VAR_TOKENS)
    words = (
        *" ".join([_ALWAYS_RESERVED, *family]).split(),
        *engine.generator_class.RESERVED_KEYWORDS,
        *parser.NO_PAREN_FUNCTION_PARSERS,
        *(word for word, kind in keywords.items() if kind in parser.NO_PAREN_FUNCTIONS),
        *unreadable,
    )
    return frozenset(word.lower() for word in words)


def _quoted(name: str, dialect: str) -> str:
    return engine(dialect).generate(exp.to_identifier(name, quoted=True), copy=False)
