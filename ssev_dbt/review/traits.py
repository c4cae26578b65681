"""Quick signs that a query has nothing for a costlier check to find."""

from sqlglot import exp

from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.query import Query


def has_join(query: Query) -> bool:
    return query.tree.find(exp.Join, exp.Lateral) is not None


def has_text(query: Query) -> bool:
    """Or a number or a truth value that a column of text may be compared with."""
    if traits(query.dialect).mixes_names_and_strings and '"' in query.short_sql:
        return True
    constants = query.tree.find_all(exp.Literal, exp.Boolean)
    return any(c.is_string or isinstance(c.parent, exp.EQ | exp.NEQ | exp.In) for c in constants)
