"""A DuckDB warehouse and a catalog made by hand, for tests that need no dbt project."""

import json

import duckdb

from ssev_dbt.context.live import live_catalog
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Relation, Table
from ssev_dbt.core.settings import Connection, Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.warehouse import Warehouse


def model(name, *columns, schema="main", parents=(), **fields):
    defaults = {
        "relation": Relation("lab", schema, name, f'"lab"."{schema}"."{name}"'),
        "materialized": "table",
    }
    return Table(
        id=f"model.lab.{name}",
        name=name,
        refs=(("ref", name),),
        columns=columns,
        parents=tuple(f"model.lab.{parent}" for parent in parents),
        **defaults | fields,
    )


class Command:
    """What one run of the tool holds. The cache is all that two of them share."""

    def __init__(self, warehouse, cache, catalog, stamp="", **settings):
        settings = Settings(**settings)
        self.session = warehouse.session()
        self.catalog = live_catalog(catalog, self.session, cache, stamp, settings)
        self.guard = Guard(self.catalog)
        self.privacy = Privacy(self.catalog, settings, cache)
        self.values = Values(self.guard, self.session, self.privacy, cache, stamp, settings)

    def table(self, name):
        return next(table for table in self.catalog.by_id.values() if table.name == name)

    def values_of(self, name, question=""):
        table = self.table(name)
        return self.values.of([table], question)[table.id]

    def personal(self, name):
        table = self.table(name)
        return {c.name for c in table.columns if self.privacy.is_personal(table, c.name)}


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.cache = Cache(folder / "cache")
        output = {
            "type": "duckdb",
            "path": str(folder / "lab.duckdb"),
            "config_options": {"autoinstall_known_extensions": False},
        }
        profiles = {"lab": {"target": "dev", "outputs": {"dev": output}}}
        (folder / "profiles.yml").write_text(json.dumps(profiles))
        (folder / "dbt_project.yml").write_text("name: lab\nprofile: lab\n")
        self._connection = Connection("duckdb", str(folder), str(folder), "lab", "dev")
        self._warehouse = None

    def execute(self, script):
        self.close()
        with duckdb.connect(self.folder / "lab.duckdb") as database:
            database.execute(script)

    def warehouse(self, query_timeout=60):
        self.close()
        self._warehouse = Warehouse(self._connection, Settings(query_timeout=query_timeout))
        return self._warehouse

    def command(self, *tables, left_out=(), query_timeout=60, **options):
        catalog = Catalog("duckdb", tables, tuple(left_out))
        return Command(self.warehouse(query_timeout), self.cache, catalog, **options)

    def cached_bytes(self):
        return b"".join(p.read_bytes() for p in self.cache.folder.rglob("*") if p.is_file())

    def close(self):
        if self._warehouse:
            self._warehouse.close()
