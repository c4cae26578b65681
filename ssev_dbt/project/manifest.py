"""Turns dbt's manifest into a Catalog."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.cache import digest
from ssev_dbt.core.catalog import Catalog, Column, Kind, LeftOut, Relation, Table
from ssev_dbt.core.wording import words
from ssev_dbt.project.artifacts import Config, Manifest, Node, Tagged, read_artifact, read_manifest
from ssev_dbt.project.examples import examples_of
from ssev_dbt.project.functions import functions_of, macros_of
from ssev_dbt.project.hardcoded import with_hardcoded_parents
from ssev_dbt.project.keys import Declared, declarations, unquoted
from ssev_dbt.project.metrics import metrics_of, read_semantics, semantic_manifest
from ssev_dbt.project.naming import RelationNames
from ssev_dbt.project.semantic_docs import SemanticDocs
from ssev_dbt.project.snapshots import snapshot_of
from ssev_dbt.sql.dialects import dialect_for
from ssev_dbt.sql.hooks import may_define, words_in
from ssev_dbt.sql.jinja import can_inline


class _CatalogJsonColumn(Struct, gc=False):
    name: str
    type: str = ""
    index: int = 0
    comment: str | None = None


class _CatalogJsonTable(Struct, gc=False):
    columns: dict[str, _CatalogJsonColumn] = {}
    metadata: dict[str, Any] = {}


class _CatalogJson(Struct):
    nodes: dict[str, _CatalogJsonTable]
    sources: dict[str, _CatalogJsonTable] = {}


def read_catalog(manifest_path: Path, catalog_json: Path | None = None) -> Catalog:
    """The documented columns only, unless `catalog_json` gives the real ones."""
    return build_catalog(read_manifest(manifest_path), catalog_json)


def build_catalog(
    manifest: Manifest, catalog_json: Path | None = None, restricted: Collection[str] = ()
) -> Catalog:
    """`restricted` names the packages that let others use their public models only."""
    project = manifest.metadata.project_name or ""
    names = RelationNames(manifest.relations, project)
    semantics = read_semantics(manifest, names)
    declared = declarations(manifest, names, semantics)
    real = _real_tables(catalog_json)
    dialect = dialect_for(manifest.metadata.adapter_type or "")
    nodes_of = defaultdict(list)
    for node in sorted(manifest.relations, key=lambda node: not names.is_table(node)):
        nodes_of[names.table_id[node.unique_id]].append(node)

    semantic_docs, every_table = SemanticDocs(manifest, names), []
    for table_id, nodes in nodes_of.items():
        table = _table(nodes, names, declared[table_id])
        table = semantic_docs.added_to(replace(table, snapshot=snapshot_of(nodes[0], dialect)))
        if found := next((real[n.unique_id] for n in nodes if n.unique_id in real), None):
            table = _with_real_columns(table, found)
        every_table.append(table)

    tables, left_out = [], []
    for table in with_hardcoded_parents(every_table):
        if not table.refs or not _accessible(nodes_of[table.id][0], restricted):
            left_out.append(LeftOut(table, "private"))
        elif table.relation is None and not (table.code and can_inline(table.code)):
            left_out.append(LeftOut(table, "ephemeral"))
        else:
            tables.append(table)

    catalog = Catalog(
        dialect=dialect,
        tables=tuple(tables),
        left_out=tuple(left_out),
        metrics=tuple(metrics_of(semantics, names.short)),
        examples=tuple(examples_of(manifest)),
        functions=tuple(functions_of(manifest, dialect)),
        macros=tuple(macros_of(manifest)),
        overrides=tuple(f for f in ("ref", "source") if f"macro.{project}.{f}" in manifest.macros),
        hook_words=hook_words(manifest),
        semantic_manifest=semantic_manifest(manifest, names, dialect),
    )
    # Stamped by content, so that a parse that changed nothing invalidates no cache.
    return replace(catalog, stamp=hashlib.sha256(msgspec.msgpack.encode(catalog)).hexdigest()[:24])


def offline_catalog(catalog: Catalog, package: str, root: Path) -> Catalog:
    """The catalog for checks with no warehouse, without the models whose files are gone.

    A table that catalog.json lacks gets no columns, because its docs may list only some.
    """

    def is_gone(table: Table) -> bool:
        return table.package == package and not (root / table.path).exists()

    tables = tuple(
        replace(table, columns=(), docs_only=False) if table.docs_only else table
        for table in catalog.tables
        if not is_gone(table)
    )
    shape = [(table.id, len(table.columns)) for table in tables]
    return replace(catalog, tables=tables, stamp=digest(catalog.stamp, shape))


def _table(nodes: list[Node], names: RelationNames, declared: Declared) -> Table:
    node = nodes[0]
    relation = None
    if node.relation_name and node.config.materialized != "ephemeral":
        identifier = node.identifier or node.alias or node.name
        relation = Relation(node.database or "", node.schema or "", identifier, node.relation_name)
    parents = (names.table_id.get(parent) for parent in node.depends_on.nodes or ())
    marks = [place for n in nodes for place in (n, n.config, Tagged(meta=n.source_meta))]
    return Table(
        id=node.unique_id,
        name=names.short[node.unique_id],
        kind=cast(Kind, node.resource_type),
        refs=tuple(names.refs[node.unique_id]),
        relation=relation,
        description=next((n.description.strip() for n in nodes if n.description), ""),
        columns=_columns(nodes, declared),
        docs_only=True,
        unique_keys=declared.unique_keys(),
        foreign_keys=tuple(declared.foreign),
        entities=tuple(dict.fromkeys(declared.entities)),
        package=node.package_name,
        path=node.path,
        tags=_tags(node, node.config),
        parents=tuple(dict.fromkeys(filter(None, parents))),
        materialized=node.config.materialized or "",
        code=(node.raw_code or "") if node.language != "python" else "",
        personal=bool(personal_mark(*marks)),
        required_filter=_required_filter(node.config),
        setup=_setup_key(node.config),
    )


def _columns(nodes: list[Node], declared: Declared) -> tuple[Column, ...]:
    columns: dict[str, Column] = {}
    for node in nodes:
        for given in (node.columns or {}).values():
            name = unquoted(given.name)
            folded = name.lower()
            column = Column(
                name,
                given.data_type or "",
                (given.description or "").strip(),
                declared.accepted.get(folded, ()),
                folded in declared.not_null,
                personal_mark(given, given.config),
            )
            if known := columns.get(folded):
                column = replace(
                    known,
                    type=known.type or column.type,
                    description=known.description or column.description,
                    personal=column.personal or known.personal,
                )
            columns[folded] = column
    # A test on the whole model can name a column that has no entry of its own.
    keys = (*declared.primary, *declared.unique, *(key.columns for key in declared.foreign))
    keys += tuple(entity.columns for entity in declared.entities)
    tested = (*(name for key in keys for name in key), *sorted(declared.not_null))
    for name in (*tested, *declared.accepted):
        if (folded := name.lower()) not in columns:
            values, not_null = declared.accepted.get(folded, ()), folded in declared.not_null
            columns[folded] = Column(name, accepted_values=values, not_null=not_null)
    return tuple(columns.values())


def _accessible(node: Node, restricted: Collection[str]) -> bool:
    """Whether a new file, which belongs to no group, may `ref()` it."""
    if node.resource_type != "model":
        return True
    access = node.access or node.config.access
    return access == "public" or (access != "private" and node.package_name not in restricted)


def _required_filter(config: Config) -> str:
    partition = config.partition_by
    if not config.require_partition_filter or not isinstance(partition, dict):
        return ""
    if partition.get("time_ingestion_partitioning"):
        return "_PARTITIONTIME"
    return str(partition.get("field") or "")


def _real_tables(path: Path | None) -> dict[str, _CatalogJsonTable]:
    if path is None:
        return {}
    document = read_artifact(path, _CatalogJson, "Run `dbt docs generate` to write it again.")
    return {key: real for key, real in (document.nodes | document.sources).items() if real.columns}


def _with_real_columns(table: Table, real: _CatalogJsonTable) -> Table:
    documented = {column.name.lower(): column for column in table.columns}
    columns = []
    for found in sorted(real.columns.values(), key=lambda column: column.index):
        known = documented.get(found.name.lower()) or Column(found.name)
        description = known.description or found.comment or ""
        columns.append(replace(known, name=found.name, type=found.type, description=description))
    description = table.description or str(real.metadata.get("comment") or "")
    return replace(table, description=description, columns=tuple(columns), docs_only=False)


class _Macro(Struct):
    macro_sql: str = ""


def _setup_key(config: Config) -> str:
    """The config key whose SQL runs before the model and may define something that it uses."""
    if any(map(may_define, _hook_sql(config.sql_header))):
        return "sql_header"
    return "pre-hook" if any(map(may_define, _hook_sql(config.pre_hook))) else ""


def hook_words(manifest: Manifest) -> tuple[str, ...]:
    """The words of each hook that may define something, and of the macros that those call."""
    hooks = {node.raw_code or "" for node in manifest.operations}
    for node in manifest.relations:
        hooks.update(_hook_sql(node.config.pre_hook), _hook_sql(node.config.post_hook))
    words = words_in(" ".join(filter(may_define, hooks)))
    macros = defaultdict(list)
    for key, raw in manifest.macros.items() if words else ():
        _, package, name = key.lower().split(".", 2)
        if package not in ("dbt", f"dbt_{manifest.metadata.adapter_type}"):
            macros[name.rpartition("__")[2]].append(raw)  # with its dispatched forms
    waiting = list(words)
    for word in waiting:  # grows as it is walked
        for raw in macros.pop(word.rpartition("__")[2], ()):
            new = words_in(msgspec.json.decode(raw, type=_Macro).macro_sql) - words
            words |= new
            waiting += new
    return tuple(sorted(words))


def _hook_sql(hooks: Any) -> list[str]:
    listed = hooks if isinstance(hooks, list) else [hooks]
    return [str(hook.get("sql", "") if isinstance(hook, dict) else hook) for hook in listed if hook]


_PERSONAL = {"pii", "phi", "personal"}
# These also hide a value, but `sensitive: false` doesn't mean that it isn't personal.
_SENSITIVE = {
    "sensitive",
    "confidential",
    "restricted",
    "secret",
    "gdpr",
    "pci",
    "masking",
    "masked",
}
_CLASSIFICATION_KEYS = {
    "classification",
    "sensitivity",
    "privacy",
    "confidentiality",
    "category",
    "class",
}
_DENIALS = {"no", "non", "not", "none", "false", "free", "off", "0", "n"}
_MARK, _DENIAL = (f"(?:{'|'.join(kind)})" for kind in (_PERSONAL | _SENSITIVE, _DENIALS))
# A denial must be about the mark: `pii_free` is one, and `pii_free_text` or `pii_phone_no` is not.
_DENIED = re.compile(
    rf"\b(?:no|non|not) (?:(?:a|contain|contains|have) )?{_MARK}\b"
    rf"|\b{_MARK} (?:(?:data|level|type|class|category) )?{_DENIAL}$"
    rf"|^{_DENIAL}(?: a| applicable)?$"
)


def personal_mark(*places: Tagged | None) -> bool | None:
    """True if any place marks it personal, False if one only says that it isn't, else None."""
    marks: list[bool | None] = []
    for place in places:
        if place is None:
            continue
        if place.policy_tags:
            return True
        if place.meta:
            marks += _marks_in_meta(place.meta)
        if place.tags:
            marks += map(_mark_in_label, _tags(place))
    if True in marks:
        return True
    return False if False in marks else None


def _tags(*places: Tagged) -> tuple[str, ...]:
    lists = ([place.tags] if isinstance(place.tags, str) else place.tags for place in places)
    return tuple(dict.fromkeys(str(tag) for tags in lists for tag in tags or ()))


def _marks_in_meta(meta: dict[str, Any]) -> list[bool | None]:
    marks: list[bool | None] = []
    for key, value in meta.items():
        terms = set(_words(key))
        if key == "ssev" or value is None:
            continue
        if terms & (_PERSONAL | _SENSITIVE) and not _denies(key):
            denied = not value or (isinstance(value, str) and _denies(value))
            if not denied:
                marks.append(True)
            elif terms & _PERSONAL:
                marks.append(False)
        elif isinstance(value, dict):
            marks += _marks_in_meta(value)
        elif terms & _CLASSIFICATION_KEYS and (
            _mark_in_label(str(value)) or "high" in _words(str(value))
        ):
            marks.append(True)
    return marks


def _mark_in_label(label: str) -> bool | None:
    terms = set(_words(label))
    if _denies(label):
        return False if terms & _PERSONAL else None
    return True if terms & (_PERSONAL | _SENSITIVE) else None


def _denies(text: str) -> bool:
    return bool(_DENIED.search(" ".join(_words(text))))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", " ".join(words(text)))
