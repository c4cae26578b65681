"""Which strings of a user's own SQL are hidden from a prompt."""

from types import SimpleNamespace

import pytest

from ssev_dbt.core.catalog import Column
from ssev_dbt.edit.redact_literals import personal_values
from tests.support.lab import model


@pytest.mark.parametrize(
    ("string", "hidden"),
    [
        ("'{{ status }}'", []),
        ("'%{{ row.status | lower }}%'", []),
        ("'{{ var('tier') }}'", []),
        ("'Ann {{ status }}'", ["Ann {{ status }}"]),
        ("'{{ status }}''s Ann'", ["{{ status }}''s Ann"]),
        ("""'{{ var("tier", "Ann") }}'""", ['{{ var("tier", "Ann") }}']),
    ],
)
def test_jinja_is_no_personal_value(lab, string, hidden):
    lab.execute("create table people as select 'gold' as tier")
    command = lab.command(model("people", Column("tier", personal=True)))
    executor = SimpleNamespace(catalog=command.catalog, privacy=command.privacy)
    sql = f"select 1 from people where tier in ({string}, 'gold')"
    assert personal_values(executor, sql, command.catalog.tables) == [*hidden, "gold"]
