"""`unit-test`: writes a dbt unit test for a model that exists."""

import re
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import SsevError, UsageError, did_you_mean, nearest
from ssev_dbt.core.journal import write_together
from ssev_dbt.generate.job import Job
from ssev_dbt.generate.workspace import Workspace
from ssev_dbt.project.compiled import runnable_sql
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.model import Model
from ssev_dbt.scaffold.unit_tests import NoUnitTest, UnitTest, unit_test_for
from ssev_dbt.sql.jinja import CALL, read_call

# In a unit test, dbt's inputs are CTEs, which have no columns or rows to look up.
_LOOKS_AT_TABLES = re.compile(
    r"\b(get_columns_in_relation|get_column_values|run_query|union_relations|dbt_utils\.star)\b"
)


def unit_test(
    workspace: Workspace, name: str, dry_run: bool, force: bool, confined: bool
) -> UnitTest:
    project = workspace.project
    with workspace.job(None) as job:
        model = _find_model(project, job, name)
        _require_no_look_ups(model.name, model.code)
        path = project.root / model.path
        sql = runnable_sql(project, [path])[path]
        if isinstance(sql, SsevError):
            raise sql
        query, by_id = job.executor.guard.admit(sql), job.catalog.by_id
        if unnamed := [table.name for table in query.tables if table.id not in model.parents]:
            reason = f"it reads {unnamed[0]} through an ephemeral model or a macro"
            raise NoUnitTest(model.name, reason)
        parents = [by_id[parent] for parent in model.parents if parent in by_id]
        parents += _named_in(model.code, job)
        is_incremental = model.materialized == "incremental"
        test = unit_test_for(project, job.executor, path, query, parents, is_incremental)
        if dry_run:
            return test
        if confined and not (project.root / test.path).resolve().is_relative_to(project.root):
            raise UsageError(f"{test.path} lies outside the project.", "Use the command line.")
        with project.writing(job.log.warn):
            write_together(project.root, _file(project, test, force))
        return replace(test, files=(test.path,))


def unit_test_files(
    project: Project, job: Job, sql_path: Path, model: Model, force: bool
) -> dict[Path, str]:
    """For a model that is about to be written. It is still written if it can't have a test."""
    query = model.candidate.query
    assert query
    parents = _named_in(model.text, job)
    try:
        _require_no_look_ups(sql_path.stem, model.text)
        test = unit_test_for(project, job.executor, sql_path, query, parents, model.is_incremental)
        return _file(project, test, force)
    except UsageError as error:
        job.log.warn(error.message)
        return {}


def _require_no_look_ups(name: str, code: str) -> None:
    if found := _LOOKS_AT_TABLES.search(code):
        raise NoUnitTest(name, f"it calls {found[1]}, which dbt can't do on a fixture")


def _named_in(code: str, job: Job) -> list[Table]:
    """A seed that is also a source is one table to us, and two inputs to dbt."""
    refs = {read_call(call) for call in CALL.finditer(code)}
    return [
        replace(table, id=f"{table.id}:{ref}", refs=(ref,))
        for table in job.catalog.by_id.values()
        for ref in table.refs
        if ref in refs and ref[0] != table.refs[0][0]
    ]


def _file(project: Project, test: UnitTest, force: bool) -> dict[Path, str]:
    if (project.root / test.path).exists() and not force:
        raise UsageError(f"{test.path} already exists, and is kept.", "Replace it with --force.")
    return {project.root / test.path: test.yaml}


def _find_model(project: Project, job: Job, name: str) -> Table:
    models = {
        Path(table.path).stem.lower(): table
        for table in job.catalog.by_id.values()
        if (table.kind, table.package) == ("model", project.name) and table.path.endswith(".sql")
    }
    if model := models.get(Path(name).stem.lower()):
        if ("ref", Path(model.path).stem) not in model.refs:
            raise NoUnitTest(name, "it is one version of a model")
        return model
    hint = did_you_mean(nearest(name, models, 1), "Name one of the project's SQL models.")
    raise UsageError(f"No SQL model is called {name}.", hint)
