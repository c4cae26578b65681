"""The same values, through each engine's real dbt adapter."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from ssev_dbt.context.values.probes import ValueProbes
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Column
from ssev_dbt.sql.guard import Guard
from tests.support.engines import fresh_target
from tests.support.lab import Command, model
from tests.warehouse.helpers import BACKTICKS, load, table_in, warehouse_for

CITIES = [
    "Zürich",
    "ZURICH ",
    "São Paulo",
    "Großräschen",
    "Москва",
    "Zu\u0308rich",
    *(f"Aa {n}" for n in range(300)),
]


def test_lists_ranges_and_look_ups(engine_target, tmp_path, monkeypatch):
    # So that the look-up is live.
    monkeypatch.setattr("ssev_dbt.context.values.profiler._ALL_UP_TO", 0)
    engine = engine_target["type"]
    text, group = ("string", "`group`") if engine in BACKTICKS else ("varchar", '"group"')
    rows = ", ".join(
        f"('{city}', 'g{n % 2}', 'u{n}@example.test', {'' if engine == 'sqlite' else 'date'}"
        f" '2024-01-{n % 28 + 1:02}')"
        for n, city in enumerate(CITIES)
    )
    load(
        engine_target,
        f"create table {{schema}}.sales (city {text}, {group} {text}, contact {text}, sold date)",
        f"insert into {{schema}}.sales values {rows}",
    )
    catalog = Catalog(engine, (table_in(engine_target, "sales"), table_in(engine_target, "later")))
    with closing(warehouse_for(engine_target, tmp_path)) as warehouse:
        command = Command(warehouse, Cache(None), catalog)
        [sales] = command.catalog.tables
        city, group, contact, sold = (column.name for column in sales.columns)
        values = command.values_of("sales", "sales in zurich or sao paulo, grossraschen, москва")
        assert command.values.skipped == ()
        assert set(values.matches[city]) == {f"'{name}'" for name in CITIES[:6]}
        assert values.notes[city].startswith("partial list")
        assert values.notes[group] == "all values: 'g0', 'g1'"
        assert values.notes[sold].replace("'", "") == "from 2024-01-01 to 2024-01-28"
        assert len(values.sample.splitlines()) == 4
        assert command.personal("sales") == {contact}
        assert "example" not in repr(values)
        found = [command.values.exists(sales, city, name) for name in ("Zürich", "zürich", "it's")]
        assert found == [True, False, False]
        assert command.values.nearest(sales, city, "Sao Paolo") == ("São Paulo",)


@pytest.mark.parametrize("dialect", ["", "mysql", "tsql", "redshift", "databricks", "trino"])
def test_probes_pass_the_guard_in_other_dialects(dialect):
    table = model("sales")
    guard, probes = Guard(Catalog(dialect, (table,))), ValueProbes(table, dialect)
    for text in (
        probes.sample(["city"], 3),
        probes.overview(["city"], 5, ["sold"]),
        probes.commonest(["city", "order"], 5),
        probes.containing(["city"], [["zZ", "uUü"]], 5),
        probes.exists("city", "it's"),
    ):
        assert guard.admit(text).tables == (table,)
        assert ("limit" in text.lower()) is (dialect != "tsql")


def test_bigquery_struct_fields_are_listed_and_a_personal_one_hides_its_struct(request, tmp_path):
    target = fresh_target("bigquery", request, tmp_path)
    load(
        target,
        """create table {schema}.sales as select
            struct('Bern' as city, 'canary' as phone) as billing,
            struct('Oslo' as city) as shipping, ['gift'] as tags""",
    )
    documented = tuple(Column(f"{root}.city", "string") for root in ("billing", "shipping"))
    catalog = Catalog("bigquery", (replace(table_in(target, "sales"), columns=documented),))
    with closing(warehouse_for(target, tmp_path)) as warehouse:
        values = Command(warehouse, Cache(None), catalog).values_of("sales", "sent to oslo")
    assert values.notes["billing.city"] == "all values: 'Bern'"
    assert values.matches == {"shipping.city": ("'Oslo'",)}
    assert values.sample == "-- Sample rows (shipping, tags):\n-- {'city': 'Oslo'}, ['gift']"


def test_bigquery_sampling_keeps_to_its_share_of_the_bytes(request, tmp_path, monkeypatch):
    target = fresh_target("bigquery", request, tmp_path)
    rows = "unnest(generate_array(1, 300))"  # more than the free sample holds
    load(target, f"create table {{schema}}.sales as select 'open' as status from {rows}")
    # The emulator counts no bytes.
    size = property(lambda job: 2 * 10**9)
    monkeypatch.setattr("google.cloud.bigquery.QueryJob.total_bytes_processed", size)
    with closing(warehouse_for(target, tmp_path)) as warehouse:
        command = Command(warehouse, Cache(None), Catalog("bigquery", (table_in(target, "sales"),)))
        values = command.values_of("sales")
    assert "'open'" in values.sample
    assert values.notes["status"].startswith("partial list")
    assert command.values.skipped[0].endswith("would scan too many bytes.")
    assert not command.session.bytes_scanned


def test_postgres_enums_are_listed_beside_types_that_cant_be_grouped(request, tmp_path):
    target = fresh_target("postgres", request, tmp_path)
    load(
        target,
        "create type {schema}.mood as enum ('glad')",
        "create table {schema}.sales as select 'glad'::{schema}.mood as tier, point(1, 2) as spot",
    )
    with closing(warehouse_for(target, tmp_path)) as warehouse:
        command = Command(warehouse, Cache(None), Catalog("postgres", (table_in(target, "sales"),)))
        assert command.values_of("sales").notes["tier"] == "all values: 'glad'"
