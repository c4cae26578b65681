"""Five ways to break a built DuckDB project, and what `check` must then say.

Each takes the `ssev` fixture and the names of what to break, so it serves any project.
"""

from contextlib import contextmanager


def cause_of(report, path, kind):
    """The message of the one failure of this kind that the report gives for the file."""
    [file] = [file for file in report["files"] if file["path"] == path]
    [cause] = [c for c in file["causes"] if (c["kind"], c["level"]) == (kind, "failed")]
    assert file["status"] == "failed" and not report["ok"] and cause["hint"]
    return cause["message"]


@contextmanager
def _altered(ssev, table, *statements):
    """Puts the table's rows and columns back afterwards."""
    ssev.sql(f"create table before_breakage as from {table}")
    try:
        for statement in statements:
            ssev.sql(statement)
        yield
    finally:
        ssev.sql(f"create or replace table {table} as from before_breakage")
        ssev.sql("drop table before_breakage")


def renamed_column(ssev, table, column):
    """Kind "run", naming the column."""
    return _altered(ssev, table, f"alter table {table} rename {column} to {column}_v2")


def vanished_value(ssev, table, column, value):
    """Kind "missing_value", naming the value."""
    change = f"update {table} set {column} = upper({column}) where {column} = '{value}'"
    return _altered(ssev, table, change)


def duplicated_rows(ssev, table):
    """Kind "grain" for a file with a row for each of its rows; "fan_out" for one that joins it."""
    return _altered(ssev, table, f"insert into {table} from {table}")


def added_column(ssev, table):
    """Kind "columns", for a file that selects all of the table's."""
    return _altered(ssev, table, f"alter table {table} add column newcomer int")


@contextmanager
def deleted_model(ssev, path):
    """Kind "compile", naming the model. `dbt parse` itself fails."""
    code = ssev.read(path)
    (ssev.root / path).unlink()
    try:
        yield
    finally:
        ssev.write(path, code)
