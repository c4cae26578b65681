"""Quick signs that a query has nothing for a costlier check to find."""

from sqlglot import exp

from ssev_dbt.sql.query import Query


def has_join(query: Query) -> bool:
    return query.tree.find(exp.Join, exp.Lateral) is not None


def has_text(query: Query) -> bool:
    if query.dialect == "sqlite" and '"' in query.short_sql:  # which may be a string there
        return True
    return any(literal.is_string for literal in query.tree.find_all(exp.Literal))
