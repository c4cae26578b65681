import pytest

from ssev_dbt.sql.column_kinds import kind_of


@pytest.mark.parametrize(
    ("column_type", "kind"),
    [
        ("LowCardinality(Nullable(String))", "text"),
        ("FixedString(2)", "text"),
        ("Nullable(DateTime64(3, 'UTC'))", "time"),
        ("Nullable(UInt64)", "number"),
        ("Tuple(email String)", "nested"),
        ("row(email varchar)", "nested"),
        ("rowversion", "unknown"),
    ],
)
def test_the_kind_of_a_clickhouse_or_trino_type(column_type, kind):
    assert kind_of(column_type) == kind
