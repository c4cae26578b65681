"""The request to the read-only dbt process, and its reply. Both pass through one JSON file."""

from msgspec import Struct

FLAG = "--ssev-compilation"  # its value is the file's path


class CompiledNode(Struct, frozen=True):
    sql: str = ""
    error: str = ""  # why there is no SQL
    refused: bool = False  # its Jinja asked for something that may write
    inspected: tuple[str, ...] = ()  # the parents that its Jinja asked the warehouse about
    queried: tuple[str, ...] = ()  # those of them whose rows it read


class Scope(Struct, frozen=True):
    """What a review compiles, besides the ancestors of each node."""

    now: float  # the time that all Jinja sees
    with_descendants: bool = False  # take `changed_paths` and all below them, not the selection
    changed_paths: tuple[str, ...] | None = None  # None for every model and analysis
    with_tests: bool = False
    manifest_path: str = ""  # where dbt writes the manifest that it parsed


class Compilation(Struct, frozen=True):
    allow_functions: tuple[str, ...] = ()
    scope: Scope | None = None
    # dbt's reply. Nodes are by path from the project's root, or by unique_id with a scope.
    nodes: dict[str, CompiledNode] = {}
    selected: tuple[str, ...] = ()
