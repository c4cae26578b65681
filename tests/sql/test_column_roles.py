import pytest

from ssev_dbt.core.catalog import Column
from ssev_dbt.sql.column_roles import counted_rows, role_of


@pytest.mark.parametrize(
    ("column", "role", "rows"),
    [
        (
            Column("_fivetran_deleted", "bool"),
            "deleted",
            "coalesce(_fivetran_deleted, false) = false",
        ),
        (Column("is_deleted", "int"), "deleted", "coalesce(is_deleted, 0) = 0"),
        (Column("deleted_at", "timestamp"), "deleted", "deleted_at is null"),
        (Column("livemode", "boolean"), "live", "livemode = true"),
        (Column("deleted", "int"), None, ""),
        (Column("test_score", "int"), None, ""),
        (Column("payout_currency", "text"), "currency", ""),
        (Column("unit_price", "int"), None, ""),
        (Column("amt", "int", "In cents"), "cents", ""),
        (Column("amt", "int", "In cents or in dollars, by a setting"), None, ""),
        (Column("percents", "int"), None, ""),
    ],
)
def test_roles(column, role, rows):
    assert (role_of(column), counted_rows(column, "duckdb")) == (role, rows)
