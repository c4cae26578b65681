import sqlite3
from contextlib import ExitStack
from functools import cache

import duckdb
import pytest

from tests.support.engines import fresh_target
from tests.support.store import Store, open_warehouse


@pytest.fixture
def engine():
    """A test runs on another engine by parametrizing this."""
    return "duckdb"


@pytest.fixture(scope="module")
def warehouse_of(request, tmp_path_factory):
    @cache
    def opened(engine):
        folder = tmp_path_factory.mktemp(engine)
        target = fresh_target(engine, request, folder)
        if engine == "duckdb":
            duckdb.connect(target["path"]).close()
        elif engine == "sqlite":
            sqlite3.connect(target["schemas_and_paths"]["main"]).close()
        return stack.enter_context(open_warehouse(target, folder))

    with ExitStack() as stack:
        yield opened


@pytest.fixture
def store(warehouse_of, engine):
    warehouse, catalog = warehouse_of(engine)
    with warehouse.session() as session:
        yield Store(session, catalog)
