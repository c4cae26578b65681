"""The passes, in the order in which their findings are shown."""

from itertools import islice

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.findings import unchecked
from ssev_dbt.core.result import Result
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.suspects.absent_filter import absent_filters
from ssev_dbt.sql.suspects.all_null import all_null
from ssev_dbt.sql.suspects.cross_join import cross_joins
from ssev_dbt.sql.suspects.fan_out import fan_outs
from ssev_dbt.sql.suspects.idle_join import idle_joins
from ssev_dbt.sql.suspects.integer_division import integer_divisions
from ssev_dbt.sql.suspects.last_day import dropped_last_days
from ssev_dbt.sql.suspects.never import nevers_tested_by_row
from ssev_dbt.sql.suspects.not_in import not_ins_over_nulls
from ssev_dbt.sql.suspects.quoted_text import names_read_as_text
from ssev_dbt.sql.suspects.several_rows import subqueries_of_several_rows
from ssev_dbt.sql.suspects.shape import misfit_shapes
from ssev_dbt.sql.suspects.suspect import Inquiry, Suspect
from ssev_dbt.sql.suspects.ties import ties_at_the_limit
from ssev_dbt.sql.suspects.wrong_join import wrong_joins
from ssev_dbt.sql.tree.blocks import blocks_of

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
) -> list[Suspect]:
    inquiry = Inquiry(query, blocks_of(query), catalog, question, result, trust_keys)
    found: list[Suspect] = []
    finished = bool(inquiry.blocks or not query.tables)
    for find in PASSES:
        try:
            pending = find(inquiry)
            found += islice(pending, MAX_SUSPECTS)
            finished &= next(pending, None) is None
        except Exception:  # SQL that a pass can't follow must not cost the user an answer
            finished = False
    return found if finished else [*found, Suspect(_UNCHECKED)]
