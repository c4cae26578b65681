"""The request to the read-only dbt process, and its reply. Both pass through one JSON file."""

from msgspec import Struct

FLAG = "--ssev-compilation"  # its value is the file's path


class CompiledNode(Struct, frozen=True):
    sql: str = ""
    error: str = ""  # why there is no SQL
    refused: bool = False  # its Jinja asked for something that may write


class Compilation(Struct, frozen=True):
    allow_functions: tuple[str, ...] = ()
    nodes: dict[str, CompiledNode] = {}  # dbt's reply, by path from the project's root
