"""The ways in which dialects differ. `dialects.traits` gives the values for one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """How one dialect differs from the rest. Code asks for a trait, not for a dialect's name."""

    title: str  # what prompts call it
    prompt_notes: str = ""  # what language models often get wrong in it

    # Values
    is_column_store: bool = False  # so a scan of a few columns is cheap
    bills_running_time: bool = False  # so a probe is not free, though it scans no billed bytes
    enforces_types: bool = True  # if not, a DATE column may hold a time of day
    subquery_takes_first_row: bool = False  # as a value, where others fail on several rows
    not_in_skips_null: bool = False  # where in others a NULL in the list leaves no row
    regex_search: str = ""  # a condition, to be formatted with a text and a pattern
    has_glob: bool = False
    hashes_any_values: bool = False  # hash(a, b) takes any types, and NULL
    integer_sums_widen: bool = False  # so that they never overflow

    # Those of its dbt adapter that replace a row by its unique_key, the best first
    incremental_strategies: tuple[str, ...] = ()

    # Names
    mixes_names_and_strings: bool = False  # "a" may be a string, and 'a' may be a name
    splits_names_at_dots: bool = False  # `a.b` has two parts
    reads_arrays_in_from: bool = False  # in `from o.items`, o may be a table of an outer query
    has_dual: bool = False  # a built-in table of one row
    table_alias_takes_as: bool = True
    recursive_is_implied: bool = False  # a CTE may name itself without the word RECURSIVE
    on_sees_later_tables: bool = False
    using_columns_come_first: bool = True  # in `select *`
    first_repeated_name_wins: bool = False  # where a subquery has two columns of one name

    # What the guard has to know
    needs_semicolons: bool = True  # if not, any word may start another statement
    describe_is_a_query: bool = False  # DESCRIBE, SHOW and SUMMARIZE may stand as subqueries
    in_takes_a_list_column: bool = False  # if not, `x IN y` may read the table y
    in_brackets_may_name_table: bool = False  # `x IN (y)` may read the table y
    has_column_numbers: bool = False  # $1 is a column, not a parameter
    field_may_be_call: bool = False  # `(x).f` may run f(x)
    has_method_calls: bool = False  # `x.f()` runs f(x)
    builtin_prefix: str | None = None  # may stand before the name of any built-in function
    aggregate_suffixes: tuple[str, ...] = ()  # that make new functions of any, as in sumIf
    same_functions_in_from: bool = False  # a name means one function in FROM and in SELECT

    # What a port between dialects has to know. False also stands for not known.
    default_decimal: tuple[int, int] | None = None  # precision and scale of a bare DECIMAL
    has_one_integer_type: bool = False
    integer_avg_truncates: bool = False
    division_has_fixed_scale: bool = False
    integer_cast_truncates: bool = False  # where others round
    integer_cast_of_text_differs: bool = False  # on '1.5', '1a' or ''
    rounds_floats_to_even: bool = False
    log_is_base_10: bool = False
    greatest_skips_null: bool = False
    concat_skips_null: bool = False
    ignores_case: bool = False  # by default, when it compares text
    ignores_trailing_blanks: bool = False
    backslash_escapes_like: bool = False
    text_cast_truncates: bool = False
    sorts_by_locale: bool = False
    adds_days_to_dates: bool = False  # with + and -
    adds_days_to_timestamps: bool = False
    date_plus_interval_is_timestamp: bool = False
    week_starts_on_sunday: bool = False
    extracts_dow: bool = False
    extracts_fractional_seconds: bool = False
    has_qualify: bool = False
    has_percent_and_ties: bool = False  # as options of a row limit
    has_only_fetch_with_ties: bool = False
    has_connect_by: bool = False
