"""A small dbt project on DuckDB, built once for a test run."""

from tests.support.command import Command
from tests.support.shop import build_once, dbt


def built_project(tmp_path_factory, name, files, load):
    """`load` is the SQL that creates its sources."""

    def build(folder):
        ssev = Command(folder, type("Unused", (), {"url": ""}))
        for path, text in files.items():
            ssev.write(path, text)
        ssev.sql(load)
        dbt(folder, "run")

    return build_once(tmp_path_factory, name, build)
