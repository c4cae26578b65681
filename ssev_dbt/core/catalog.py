"""A project's tables, columns, keys and metrics. They are structs so that thousands load fast."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from msgspec import Struct

Kind = Literal["model", "source", "seed", "snapshot"]
Unit = Literal["cents", "whole"]
# The pseudo-column of a BigQuery table that is partitioned by the time of loading.
INGESTION_TIME = "_PARTITIONTIME"


class ModelSqlPart(Struct, frozen=True, gc=False):
    """A filter or an expression from a model's SQL, for a prompt to quote."""

    text: str  # without the literals that look personal
    masked: str  # without any literal, for when it reads a personal column
    reads: tuple[tuple[str, str], ...] = ()  # of (table id, column)


class Column(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str  # unquoted; in the warehouse's own spelling once the warehouse has been asked
    type: str = ""
    description: str = ""
    accepted_values: tuple[str, ...] = ()
    not_null: bool = False
    # True or False where the project says so; None leaves it to lineage, names and shapes.
    personal: bool | None = None
    filter_required: bool = False  # the warehouse refuses a query with no filter on it
    formula: ModelSqlPart | None = None  # how its model computes it; set only for a prompt
    unit: Unit | None = None  # of an amount, by its lineage; set only for a prompt


class ForeignKey(Struct, frozen=True, gc=False):
    columns: tuple[str, ...]
    to_table: str  # a Table.id
    to_columns: tuple[str, ...]


class Entity(Struct, frozen=True, gc=False):
    """A semantic model's entity. dbt never tests one, so it only suggests a key or a join."""

    name: str
    type: str  # "primary", "unique", "foreign" or "natural"
    columns: tuple[str, ...]


class Relation(Struct, frozen=True, gc=False):
    """Where a table lives in the warehouse."""

    database: str
    schema: str
    identifier: str
    sql: str  # the whole name, quoted as dbt renders it


class Snapshot(Struct, frozen=True, gc=False):
    """How a table that has a row for each version of a key marks them."""

    key: tuple[str, ...]  # its `unique_key`: columns, or SQL expressions
    current: str  # the SQL condition for current rows, with unqualified columns
    valid_from: str
    valid_to: str


class Table(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str  # dbt's unique_id
    name: str  # the short name that prompts show: one identifier, unique whatever its case
    kind: Kind = "model"
    # The ways that a `ref()` or `source()` may name it, as (function, *arguments), with a version
    # as a last argument "v=2". The first is the one that we write. Empty outside a dbt project.
    refs: tuple[tuple[str, ...], ...] = ()
    relation: Relation | None = None  # None for an ephemeral model, whose code is inlined
    description: str = ""
    columns: tuple[Column, ...] = ()
    docs_only: bool = False  # only its documented columns are listed, so it may have more
    unique_keys: tuple[tuple[str, ...], ...] = ()  # the primary key first
    foreign_keys: tuple[ForeignKey, ...] = ()
    entities: tuple[Entity, ...] = ()
    package: str = ""
    path: str = ""  # of its SQL, CSV or YAML file, from its package's root, with forward slashes
    tags: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()  # Table.ids
    materialized: str = ""
    code: str = ""  # a SQL model's text, Jinja included
    personal: bool = False  # the whole table is marked
    required_filter: str = ""  # the partition column that every query must filter on
    setup: str = ""  # "pre-hook" or "sql_header", if one may define something that its SQL needs
    ref_unresolved: bool = False  # the project's own ref() or source() may read something else
    snapshot: Snapshot | None = None
    # Read from the model's SQL, and set only for a prompt.
    grain: tuple[str, ...] = ()  # the columns that identify a row
    filters: tuple[ModelSqlPart, ...] = ()  # the conditions that all its rows met
    union_parts: tuple[ModelSqlPart, ...] = ()  # where the rows of each part of its union come from

    def column(self, name: str) -> Column | None:
        """Find a column by its exact name, or else in any case."""
        exact = (column for column in self.columns if column.name == name)
        loose = (column for column in self.columns if column.name.lower() == name.lower())
        return next(exact, None) or next(loose, None)


class LeftOut(Struct, frozen=True):
    """A table that no query may read. It still counts for lineage."""

    table: Table
    cause: Literal["unbuilt", "excluded", "private", "ephemeral"]


class Metric(Struct, frozen=True):
    name: str
    definition: str  # what the manifest says, down to tables and columns
    description: str = ""
    tables: tuple[str, ...] = ()  # Table.ids
    synonyms: tuple[str, ...] = ()  # its label, and other names from its `meta`
    is_measure: bool = False  # no metric stands for it, so it is shown but does not bind


class Function(Struct, frozen=True):
    """A dbt function node: a user-defined function that the project builds."""

    name: str
    call: tuple[str, ...]  # as in Table.refs: ("function", *arguments)
    relation: Relation
    signature: str  # such as "(x double) returns double"
    description: str = ""
    argument_types: tuple[str, ...] = ()
    is_built: bool = True  # False once the warehouse has refused a call of it


class Macro(Struct, frozen=True):
    """A macro that the project's models call, and that only puts its arguments into some SQL."""

    name: str
    parameters: tuple[tuple[str, str | None], ...]  # each with its default
    sql: str
    description: str = ""


class Example(Struct, frozen=True):
    question: str
    sql: str  # may hold literal ref() and source() calls; a saved query has none until compiled
    origin: Literal["approved", "project", "saved query"]
    name: str = ""


class Catalog(Struct, frozen=True, dict=True):
    dialect: str  # sqlglot's name for it; "" where sqlglot has none
    tables: tuple[Table, ...]
    left_out: tuple[LeftOut, ...] = ()
    metrics: tuple[Metric, ...] = ()
    examples: tuple[Example, ...] = ()  # the project's own analyses and saved queries
    functions: tuple[Function, ...] = ()
    macros: tuple[Macro, ...] = ()
    overrides: tuple[str, ...] = ()  # which of "ref" and "source" the project has a macro for
    hook_words: tuple[str, ...] = ()  # in lower case: all that the project's hooks may define
    semantic_manifest: str = ""  # JSON for MetricFlow, if there are metrics
    stamp: str = ""  # changes whenever anything above does, so it can be a cache key

    @cached_property
    def by_id(self) -> dict[str, Table]:
        """Every table, those left out included."""
        return {table.id: table for table in (*self.tables, *(out.table for out in self.left_out))}

    def with_ancestors(self, tables: Iterable[Table]) -> dict[str, Table]:
        """These tables and then all that they are built on, nearest first, by id."""
        found = {table.id: table for table in tables}
        waiting = list(found.values())
        for table in waiting:  # grows as it is walked
            for parent in table.parents:
                if parent not in found and parent in self.by_id:
                    found[parent] = self.by_id[parent]
                    waiting.append(found[parent])
        return found
