"""The passes, in the order in which their findings are shown."""

from itertools import islice

from ssev_dbt.checks.absent_filter import absent_filters
from ssev_dbt.checks.all_null import all_null
from ssev_dbt.checks.base import Check, CheckContext
from ssev_dbt.checks.cross_join import cross_joins
from ssev_dbt.checks.fan_out import fan_outs
from ssev_dbt.checks.idle_join import idle_joins
from ssev_dbt.checks.integer_division import integer_divisions
from ssev_dbt.checks.last_day import dropped_last_days
from ssev_dbt.checks.never_by_row import nevers_tested_by_row
from ssev_dbt.checks.not_in_nulls import not_ins_over_nulls
from ssev_dbt.checks.quoted_text import names_read_as_text
from ssev_dbt.checks.several_rows import subqueries_of_several_rows
from ssev_dbt.checks.shape import misfit_shapes
from ssev_dbt.checks.tie import ties_at_the_limit
from ssev_dbt.checks.wrong_join import wrong_joins
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.findings import unchecked
from ssev_dbt.core.result import Result
from ssev_dbt.sql.blocks import blocks_of
from ssev_dbt.sql.query import Query

PASSES = (
    names_read_as_text,
    wrong_joins,
    cross_joins,
    fan_outs,
    idle_joins,
    integer_divisions,
    not_ins_over_nulls,
    nevers_tested_by_row,
    subqueries_of_several_rows,
    dropped_last_days,
    all_null,
    ties_at_the_limit,
    misfit_shapes,
    absent_filters,
)
MAX_SUSPECTS = 20  # of one pass on one query
_UNCHECKED = unchecked(
    "The checks could not follow all of this query, so they may have missed a fault."
)


def suspects(
    query: Query, catalog: Catalog, question: str, result: Result | None, trust_keys: bool
) -> list[Check]:
    context = CheckContext(query, blocks_of(query), catalog, question, result, trust_keys)
    found: list[Check] = []
    finished = bool(context.blocks or not query.tables)
    for find in PASSES:
        try:
            pending = find(context)
            found += islice(pending, MAX_SUSPECTS)
            finished &= next(pending, None) is None
        except Exception:  # SQL that a pass can't follow must not cost the user an answer
            finished = False
    return found if finished else [*found, Check(_UNCHECKED)]
