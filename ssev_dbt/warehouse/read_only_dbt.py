"""The dbt command, in a process where no Jinja can change the warehouse.

A macro reaches the warehouse only through dbt's adapter. So the adapter offers just its reading
methods, each statement passes the guard's rules, and the connection is read-only where the engine
has such a mode. These parts are internal to dbt: if one is gone, nothing is compiled.
"""

import copy
import re
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from dbt_common.exceptions import DbtRuntimeError

from ssev_dbt.core.compilation import FLAG, Compilation, CompiledNode, Scope
from ssev_dbt.core.errors import Refused
from ssev_dbt.warehouse.compile_scope import as_in_a_build, widened

# Those that take SQL are here because the connection checks it. `add_query` is not: it hands the
# macro a bare cursor.
READING_METHODS = frozenset(
    """already_exists behavior build_catalog_relation catalog_supports_transactions
    check_schema_exists clean_sql combine_show_tables_and_function_relations compare_dbr_version
    convert_datetimes_to_strs convert_type describe_dynamic_table describe_relation
    disable_transactions escape_sql_string execute external_read_location external_root
    format_columns get_binding_char get_bq_table get_catalog_integration get_ch_database
    get_clickhouse_cluster_name get_column_schema_from_query get_columns_in_relation
    get_columns_in_select_sql get_columns_in_table get_dataset_location get_glue_table
    get_glue_table_location get_glue_table_type get_missing_columns get_partitions_metadata
    get_pseudocolumns_for_relation get_relation has_dbr_capability is_at_or_after_version
    is_before_version is_cluster is_ducklake is_list is_motherduck list_relations_without_caching
    list_schemas location_exists nest_column_data_types normalize_show_objects_result parse_index
    parse_partition_by quote quote_as_configured quote_seed_column render_raw_columns_constraints
    render_raw_model_constraints should_on_cluster standardize_grants_dict
    transform_show_tables_for_list_relations use_show_apis verify_database
    warn_once""".split()  # noqa: SIM905
)
_INSPECTING_METHODS = ("execute", "get_columns_in_relation", "get_relation")
_SQL_METHODS = ("execute", "add_query", "raw_execute")  # of a connection manager
# Of the node that this thread compiles: its first `refusal`, and what it `asked` the warehouse.
_compiling = threading.local()


def main() -> None:
    """Takes dbt's own arguments."""
    from dbt.cli.main import cli

    arguments, file, asked = sys.argv[1:], None, Compilation()
    if FLAG in arguments:
        position = arguments.index(FLAG)
        file = Path(arguments[position + 1])
        del arguments[position : position + 2]
        asked = msgspec.json.decode(file.read_bytes(), type=Compilation)
    _limit_macros()
    _limit_connections(asked.allow_functions)
    nodes = _record_nodes(by_id=bool(asked.scope)) if file else {}
    selected = _apply_scope(asked.scope) if asked.scope else []
    sys.argv = ["dbt", *arguments]
    try:
        cli(prog_name="dbt")
    finally:
        if file:
            reply = Compilation(nodes=nodes, selected=tuple(selected))
            file.write_bytes(msgspec.json.encode(reply))


def _refuse(message: str, *_: object, **__: object) -> NoReturn:
    _compiling.refusal = getattr(_compiling, "refusal", "") or message
    raise DbtRuntimeError(message)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Have `wrapper` called in place of a method, with that method as its first argument."""
    original = getattr(owner, name)

    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def _apply_scope(scope: Scope) -> list[str]:
    """Fills with the nodes that dbt's selectors match."""
    from dbt.context.base import BaseContext
    from dbt.graph import NodeSelector

    selected: list[str] = []
    _wrap(BaseContext, "to_dict", partial(as_in_a_build, scope))
    _wrap(NodeSelector, "get_selected", partial(widened, scope, selected))
    return selected


def _noting(name: str, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    given = " ".join(map(str, [*args, *kwargs.values()]))
    asked = getattr(_compiling, "asked", {})
    asked.setdefault(name, set()).update(re.findall(r"[\w$]+", given.lower()))
    return method(*args, **kwargs)


def _limit_macros() -> None:
    """While it parses, dbt has no connection, and itself stubs the methods that need one."""
    import agate
    from dbt.context.providers import RuntimeDatabaseWrapper

    def attribute(original: Any, adapter: Any, name: str) -> Any:
        found = original(adapter, name)
        if name in _INSPECTING_METHODS:
            return partial(_noting, name, found)
        if name in READING_METHODS:
            return found
        return partial(_refuse, f"Its Jinja calls adapter.{name}(), which may write.")

    _wrap(RuntimeDatabaseWrapper, "__getattr__", attribute)
    # A query's result can save itself over any file, a database included.
    for owner in (agate.Table, agate.TableSet):
        for name in ("to_csv", "to_json"):
            message = f"Its Jinja calls {name}(), which writes a file."
            setattr(owner, name, staticmethod(partial(_refuse, message)))


def _limit_connections(allow_functions: Iterable[str]) -> None:
    """Every connection manager is limited as it is made: Trino's adapter replaces its first."""
    from dbt.adapters.base import BaseAdapter, BaseConnectionManager

    def manager_made(original: Any, manager: Any, *args: Any, **kwargs: Any) -> None:
        original(manager, *args, **kwargs)
        credentials = manager.profile.credentials
        for name in _SQL_METHODS:
            if hasattr(manager, name):
                _wrap(manager, name, partial(_checked, credentials.type, allow_functions))
        # Nothing is ever committed, and on Postgres a COMMIT would end the read-only transaction.
        manager.add_begin_query = manager.add_commit_query = lambda *_, **__: None
        if opener := _OPENERS.get(credentials.type):
            # A copy, because macros can reach the profile's lists and mappings, and change them.
            _wrap(manager, "open", partial(opener, copy.deepcopy(credentials)))

    def adapter_made(original: Any, adapter: Any, *args: Any, **kwargs: Any) -> None:
        original(adapter, *args, **kwargs)
        # ClickHouse's adapter sends this method's SQL past its connection manager.
        check = partial(_checked, adapter.type(), allow_functions)
        _wrap(adapter, "get_column_schema_from_query", check)

    _wrap(BaseConnectionManager, "__init__", manager_made)
    _wrap(BaseAdapter, "__init__", adapter_made)


def _checked(
    kind: str, allow_functions: Iterable[str], run: Any, sql: Any, *args: Any, **kwargs: Any
) -> Any:
    from ssev_dbt.sql.dialects import dialect_for
    from ssev_dbt.sql.guard.macro_sql import check_macro_sql

    sql = str(sql)
    # dbt lists BigQuery's partitions in legacy SQL, which has no statement that writes.
    if not (kind == "bigquery" and kwargs.get("use_legacy_sql")):
        try:
            check_macro_sql(sql, dialect_for(kind), allow_functions)
        except Refused as error:
            _refuse(f"Its Jinja runs SQL that may write to the warehouse. {error.message}")
    return run(sql, *args, **kwargs)


def _open_clickhouse(credentials: Any, open_: Any, connection: Any) -> Any:
    """With a schema, logging in creates it, and two tables to try out EXCHANGE TABLES."""
    connection.credentials = login = copy.copy(credentials)
    login.schema, login.check_exchange = "", False
    login.custom_settings = {**(credentials.custom_settings or {}), "readonly": 2}
    opened = open_(connection)
    if opened.handle.command(f"exists database `{credentials.schema}`"):
        opened.handle.database = credentials.schema
        opened.handle._set_client_database()
    return opened


def _open_duckdb(credentials: Any, open_: Any, connection: Any) -> Any:
    from ssev_dbt.warehouse.engines.duckdb import read_only_credentials

    connection.credentials = read_only_credentials(credentials, Path.cwd())
    return open_(connection)


def _open_postgres(_: Any, open_: Any, connection: Any) -> Any:
    opened = open_(connection)
    with opened.handle.cursor() as cursor:  # so that the server ends a string where we do
        cursor.execute("set standard_conforming_strings = on")
    opened.handle.commit()  # or the first rollback would undo that, and the profile's `role`
    opened.handle.set_session(readonly=True, autocommit=False)
    return opened


def _open_sqlite(credentials: Any, open_: Any, connection: Any) -> Any:
    """Opening a file that is not there would create it."""
    files = credentials.schemas_and_paths.items()
    connection.credentials = copy.copy(credentials)
    connection.credentials.schemas_and_paths = {k: path for k, path in files if Path(path).exists()}
    if "main" not in connection.credentials.schemas_and_paths:
        raise DbtRuntimeError("The SQLite database is not built yet.")
    opened = open_(connection)
    opened.handle.execute("pragma query_only = on")
    return opened


_OPENERS: dict[str, Callable[..., Any]] = {
    "clickhouse": _open_clickhouse,
    "duckdb": _open_duckdb,
    "postgres": _open_postgres,
    "sqlite": _open_sqlite,
}


def _parents_named(node: Any, manifest: Any, methods: Iterable[str]) -> tuple[str, ...]:
    words = {word for name in methods for word in _compiling.asked.get(name, ())}
    parents = (manifest.nodes.get(parent) for parent in node.depends_on_nodes)
    return tuple(it.unique_id for it in parents if it and it.alias.lower() in words)


def _record_nodes(by_id: bool) -> dict[str, CompiledNode]:
    """Fills as dbt compiles. dbt would stop at the first node that fails; here it goes on."""
    from dbt.task.compile import CompileRunner

    nodes: dict[str, CompiledNode] = {}

    def compile_node(original: Any, runner: Any, manifest: Any) -> Any:
        node, _compiling.refusal, _compiling.asked = runner.node, "", {}
        try:
            node = original(runner, manifest)
            outcome = CompiledNode(sql=getattr(node, "compiled_code", None) or "")
        except Exception as error:
            if isinstance(error, DbtRuntimeError):
                error.add_node(node)
            outcome = CompiledNode(error=str(error) or type(error).__name__)
        if _compiling.refusal:  # an adapter may swallow the error, and so render other SQL
            outcome = CompiledNode(error=_compiling.refusal, refused=True)
        if by_id:
            nodes[node.unique_id] = msgspec.structs.replace(
                outcome,
                inspected=_parents_named(node, manifest, _INSPECTING_METHODS),
                queried=_parents_named(node, manifest, ["execute"]),
            )
        elif node.package_name == runner.config.project_name:
            nodes[node.original_file_path.replace("\\", "/")] = outcome
        return node

    _wrap(CompileRunner, "compile", compile_node)
    return nodes
