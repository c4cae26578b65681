"""Words that can't be a name without quotes."""

from functools import cache

from sqlglot import Dialect

_EVERYWHERE = """
all and any as asc between by case cast check collate column constraint create cross
current_date current_time current_timestamp current_user default delete desc distinct drop else
end except exists false for foreign from full group having in inner insert intersect interval
into is join lateral left like limit natural not null on or order outer primary references right
select set table then to true union unique update using values when where window with"""
_BY_ENGINE = {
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


@cache
def reserved_words(engine: Dialect) -> frozenset[str]:
    """Those of the engine, and those that sqlglot itself would not read as a name."""
    parser = engine.parser_class
    family = [_BY_ENGINE.get(kind.__name__.lower(), "") for kind in type(engine).__mro__]
    keywords = engine.tokenizer_class.KEYWORDS
    unreadable = (word for word, kind in keywords.items() if kind not in parser.ID_VAR_TOKENS)
    words = (
        *" ".join([_EVERYWHERE, *family]).split(),
        *engine.generator_class.RESERVED_KEYWORDS,
        *parser.NO_PAREN_FUNCTION_PARSERS,
        *(word for word, kind in keywords.items() if kind in parser.NO_PAREN_FUNCTIONS),
        *unreadable,
    )
    return frozenset(word.lower() for word in words)
