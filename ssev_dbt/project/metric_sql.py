"""Compiles a metric to SQL with MetricFlow, which the `metrics` extra installs."""

import logging
import threading
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from textwrap import shorten
from types import SimpleNamespace
from typing import Any

from msgspec import Struct

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.project.layout import file_version

# MetricFlow wants a schema before each table. We give it this one, and take it out of the SQL.
SCHEMA_PREFIX = "ssev_table."
NOT_INSTALLED = "MetricFlow is not installed. Run `pip install 'dbt-ssev[metrics]'`."
# By dialect: MetricFlow's engine, and the module and class of its renderer.
_RENDERERS = {
    "athena": ("ATHENA", "athena", "AthenaSqlPlanRenderer"),
    "bigquery": ("BIGQUERY", "big_query", "BigQuerySqlPlanRenderer"),
    "clickhouse": ("CLICKHOUSE", "clickhouse", "ClickHouseSqlPlanRenderer"),
    "databricks": ("DATABRICKS", "databricks", "DatabricksSqlPlanRenderer"),
    "duckdb": ("DUCKDB", "duckdb_renderer", "DuckDbSqlPlanRenderer"),
    "postgres": ("POSTGRES", "postgres", "PostgresSQLSqlPlanRenderer"),
    "redshift": ("REDSHIFT", "redshift", "RedshiftSqlPlanRenderer"),
    "snowflake": ("SNOWFLAKE", "snowflake", "SnowflakeSqlPlanRenderer"),
    "trino": ("TRINO", "trino", "TrinoSqlPlanRenderer"),
}
_COMPILING = threading.Lock()  # MetricFlow numbers its aliases from a shared counter


class MetricSql(Struct, frozen=True):
    sql: str = ""  # on the catalog's short names; the metric is its last column
    grain: str = ""  # of the time column that comes first, if there is one
    problem: str = ""  # why there is no SQL


def metric_sql(
    catalog: Catalog, cache: Cache, name: str, grain: str = "", dimensions: tuple[str, ...] = ()
) -> MetricSql:
    """The metric in all, by a grain of time or by dimensions. One that needs a grain gets one."""
    return _cached(catalog, cache, name, grain, dimensions, is_saved_query=False)


def saved_query_sql(catalog: Catalog, cache: Cache, name: str) -> str:
    """Empty where MetricFlow is missing or can't compile it."""
    return _cached(catalog, cache, name, "", (), is_saved_query=True).sql


def _cached(
    catalog: Catalog,
    cache: Cache,
    name: str,
    grain: str,
    dimensions: tuple[str, ...],
    is_saved_query: bool,
) -> MetricSql:
    package = find_spec("metricflow")
    if package is None or package.origin is None:
        return MetricSql(problem=NOT_INSTALLED)
    if catalog.dialect not in _RENDERERS:
        return MetricSql(problem="MetricFlow writes no SQL for this warehouse.")
    key = f"metrics/{digest(name, grain, dimensions, is_saved_query)}"
    stamp = digest(catalog.semantic_manifest, catalog.dialect, file_version(Path(package.origin)))
    with _COMPILING:
        found: MetricSql | None = cache.get(key, stamp, MetricSql)
        if found is None:
            found = _compile(
                catalog.semantic_manifest, catalog.dialect, name, grain, dimensions, is_saved_query
            )
            cache.put(key, stamp, found)
    return found


@lru_cache(maxsize=64)
def _compile(
    semantic_manifest: str,
    dialect: str,
    name: str,
    grain: str,
    dimensions: tuple[str, ...],
    is_saved_query: bool,
) -> MetricSql:
    problem = ""
    for tried in (
        (grain,)
        if grain or dimensions or is_saved_query
        else ("", "day", "month", "quarter", "year")
    ):
        try:
            from metricflow.engine.metricflow_engine import MetricFlowQueryRequest

            request = MetricFlowQueryRequest.create(
                metric_names=[name],
                group_by_names=[f"metric_time__{tried}"] if tried else list(dimensions),
            )
            if is_saved_query:
                request = MetricFlowQueryRequest.create(saved_query_name=name)
            statement = _engine(semantic_manifest, dialect).explain(request).sql_statement
        except Exception as error:  # MetricFlow raises errors of every kind
            problem = problem or shorten(str(error), 200, placeholder="...")
        else:
            sql = statement.without_descriptions.sql
            return MetricSql(sql.replace(SCHEMA_PREFIX, ""), tried)
    return MetricSql(problem=f"MetricFlow could not compile it: {problem}")


@lru_cache(maxsize=1)
def _engine(semantic_manifest: str, dialect: str) -> Any:
    from metricflow.engine.metricflow_engine import MetricFlowEngine
    from metricflow.protocols.sql_client import SqlEngine
    from metricflow_semantics.model import dbt_manifest_parser, semantic_manifest_lookup

    for package in ("metricflow", "metricflow_semantics", "metricflow_semantic_interfaces"):
        logging.getLogger(package).addHandler(logging.NullHandler())  # we report its errors
    engine, module, renderer = _RENDERERS[dialect]
    # It only writes SQL, so it gets a client with no connection.
    client: Any = SimpleNamespace(
        sql_engine_type=SqlEngine[engine],
        sql_plan_renderer=getattr(import_module(f"metricflow.sql.render.{module}"), renderer)(),
    )
    manifest = dbt_manifest_parser.parse_manifest_from_dbt_generated_manifest(semantic_manifest)
    return MetricFlowEngine(semantic_manifest_lookup.SemanticManifestLookup(manifest), client)
