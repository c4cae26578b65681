"""A job whose tools can read models that are not built, by inlining their code."""

import dataclasses

from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session


def with_table(job: Job, table: Table) -> Job:
    catalog = replace(
        job.catalog,
        tables=(*(each for each in job.catalog.tables if each.id != table.id), table),
        left_out=tuple(out for out in job.catalog.left_out if out.table.id != table.id),
        stamp="",  # nothing about a mere plan belongs in a cache
    )
    return _with_catalog(job, catalog, job.executor.session)


def without_data(job: Job) -> Job:
    return _with_catalog(job, job.catalog, None)


def _with_catalog(job: Job, catalog: Catalog, session: Session | None) -> Job:
    guard = Guard(catalog, job.settings.allow_functions)
    privacy = Privacy(catalog, job.settings, job.cache)
    values = Values(guard, session, privacy, Cache(None), "", job.settings) if session else None
    checker = Checker(guard, session, values, privacy)
    return dataclasses.replace(job, executor=Executor(guard, privacy, checker, session))
