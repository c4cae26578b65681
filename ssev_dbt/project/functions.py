"""The project's function nodes, and the simple macros that its models call."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct, field

from ssev_dbt.core.catalog import Function, Macro, Relation
from ssev_dbt.project.artifacts import Manifest, Node
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.jinja import without_config

MAX_MACRO_CHARS = 400
_DEFINITION = re.compile(
    r"\{%-?\s*macro\s+\w+\s*\((?P<parameters>[^()]*)\)\s*-?%\}"
    r"(?P<body>.*?)\{%-?\s*endmacro\s*-?%\}\s*",
    re.DOTALL,
)
_PARAMETER = re.compile(r"""(\w+)\s*(?:=\s*(?:'([^']*)'|"([^"]*)"|([^,\s]+)))?""")


class _Typed(Struct):
    name: str = ""
    data_type: str = ""


class _FunctionNode(Node):
    arguments: list[_Typed] = []  # noqa: RUF012
    returns: _Typed = field(default_factory=_Typed)


class _MacroNode(Struct):
    name: str
    macro_sql: str = ""
    description: str | None = None


def functions_of(manifest: Manifest, dialect: str) -> Iterator[Function]:
    nodes = []
    for raw in manifest.functions:
        with suppress(msgspec.ValidationError):
            nodes.append(msgspec.json.decode(raw, type=_FunctionNode))
    counts = Counter(node.name for node in nodes)
    for node in sorted(nodes, key=lambda node: node.unique_id):
        if node.config.enabled is False:
            continue
        is_plain = counts[node.name] == 1 or node.package_name == manifest.metadata.project_name
        place = node.database or "", node.schema or "", node.alias or node.name
        arguments = ", ".join(f"{given.name} {given.data_type}" for given in node.arguments)
        yield Function(
            node.name,
            ("function", node.name) if is_plain else ("function", node.package_name, node.name),
            Relation(*place, node.relation_name or _as_dbt_quotes(place, dialect)),
            f"({arguments}) returns {node.returns.data_type}",
            (node.description or "").strip(),
            tuple(given.data_type for given in node.arguments),
        )


def _as_dbt_quotes(parts: tuple[str, ...], dialect: str) -> str:
    """function() ignores the project's quoting, and takes the adapter's default."""
    mark = "" if dialect == "snowflake" else engine(dialect).IDENTIFIER_START
    return ".".join(f"{mark}{part}{mark}" for part in parts if part)


def macros_of(manifest: Manifest) -> Iterator[Macro]:
    """The most used first. Those of dbt and of utility packages are left out."""
    packages = {node.package_name for node in manifest.relations}
    uses = Counter(key for node in manifest.relations for key in node.depends_on.macros or ())
    names = Counter(key.rpartition(".")[2] for key in uses)
    for key in sorted(uses, key=lambda key: (-uses[key], key)):
        _, package, name = key.split(".", 2)
        if package not in packages or key not in manifest.macros or names[name] > 1:
            continue
        called = node = msgspec.json.decode(manifest.macros[key], type=_MacroNode)
        if "adapter.dispatch" in node.macro_sql:
            prefixes = (manifest.metadata.adapter_type, "default")
            keys = (f"macro.{package}.{prefix}__{name}" for prefix in prefixes)
            if raw := next(filter(None, map(manifest.macros.get, keys)), None):
                node = msgspec.json.decode(raw, type=_MacroNode)
        definition = _DEFINITION.search(without_config(node.macro_sql))
        signature = _DEFINITION.search(called.macro_sql)
        if not definition or not signature or re.search(r"\{%|--|return\(", definition["body"]):
            continue
        parameters = tuple(
            (found[1], next((value for value in found.groups()[1:] if value is not None), None))
            for found in _PARAMETER.finditer(signature["parameters"])
        )
        if 0 < len(sql := definition["body"].strip()) <= MAX_MACRO_CHARS:
            yield Macro(name, parameters, sql, (called.description or "").strip())
