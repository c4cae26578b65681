"""Turns a query that works into a dbt model, with column docs and tests that pass."""

import dataclasses
import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace
from sqlglot import exp

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.words import split
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.model_caller import UsageLog
from ssev_dbt.scaffold.data_tests import (
    InferredTests,
    TestVerifier,
    infer_tests,
    joined_key,
    likely_grain,
    reads_clock,
)
from ssev_dbt.scaffold.descriptions import describe_column
from ssev_dbt.scaffold.formatter import Formatter
from ssev_dbt.scaffold.house_style import HouseStyle
from ssev_dbt.scaffold.model import Model, ModelColumn
from ssev_dbt.scaffold.restyle import as_written, restyle
from ssev_dbt.scaffold.upstream import Origin, Upstream, is_id, own_key
from ssev_dbt.sql.blocks import grain_positions
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.sql.lineage.rows import OutputColumn
from ssev_dbt.sql.query import Query

# A column whose name ends so holds a fixed set of values, unlike cities or product names.
_ENUM_WORDS = {"status", "type", "kind", "method", "channel", "tier", "stage", "priority", "mode"}
# dbt pastes names and values into its tests' SQL and Jinja as they are.
_SAFE_NAME = re.compile(r"[\w ]+")
_SAFE_VALUE = re.compile(r"[\w .&/+:<>=$-]{1,40}")
_WORKERS = 4


def draft_model(
    executor: Executor,
    log: UsageLog,
    winner: Candidate,
    formatter: Formatter | None,
    style: HouseStyle,
    written: str = "",
) -> Model:
    """`written` is the file's text, where that is in the house style already."""
    assert winner.query
    # A pivot makes column names of values, and those may be personal.
    masked_names = (
        winner.result and executor.privacy.mask_result(winner.query, winner.result).columns
    )
    keep_names = bool(masked_names and masked_names != winner.columns)
    if winner.query.calls_macros:  # restyling would write them out
        written = written or f"{winner.query.dbt_sql}\n"
    if written:
        candidate, text = as_written(executor, log, winner, formatter, written)
    else:
        candidate, text = restyle(executor, log, winner, formatter, style, keep_names)
    candidate = executor.check(candidate)
    if keep_names:
        return Model(candidate, text)

    log.progress.stage("Trying the tests")
    query, result = candidate.query, candidate.result
    assert query
    verifier, grain = TestVerifier(executor, query), find_grain(executor, candidate)
    columns = list(_columns(executor, candidate, verifier, grain))
    joined = joined_key(list(grain), query.dialect) if len(grain) > 1 else ""
    verified = _verify_tests(columns, verifier) if result else columns
    return Model(
        candidate,
        text,
        tuple(with_doc_reference(column, style) for column in verified),
        grain,
        joined if joined and (not result or verifier.unique_on(joined)) else "",
        never_empty=bool(result and result.row_count and not reads_clock(query)),
    )


def with_doc_reference(draft: ModelColumn, style: HouseStyle) -> ModelColumn:
    reference = style.doc_references.get(draft.column.description, "")
    return dataclasses.replace(draft, doc_reference=reference)


def find_grain(executor: Executor, candidate: Candidate) -> tuple[str, ...]:
    query, names = candidate.query, candidate.columns
    assert query
    if candidate.result is None:
        grain = tuple(names[index] for index in grain_positions(query) if index < len(names))
    else:
        grain = executor.checker.grain(query, candidate.result)
        if not grain and candidate.result.row_count:
            likely = tuple(names[i] for i in likely_grain(query, own_key) if i < len(names))
            grain = likely if executor.checker.is_unique(query, likely) else ()
    return grain if all(map(_SAFE_NAME.fullmatch, grain)) else ()


def _columns(
    executor: Executor, candidate: Candidate, verifier: TestVerifier, grain: tuple[str, ...]
) -> Iterator[ModelColumn]:
    """The model's columns, with tests that are yet to be verified."""
    query, names, ran = candidate.query, candidate.columns, candidate.result is not None
    assert query
    upstream = Upstream(executor.guard)
    outputs, all_inferred = output_sources(query) or [], infer_tests(query)
    personal_flags = _personal_flags(executor.privacy, query, names)
    for index, (name, personal) in enumerate(zip(names, personal_flags, strict=True)):
        if name == "*":
            continue
        origin = upstream.origin(outputs[index]) if len(outputs) == len(names) else None
        inferred = all_inferred[index] if len(all_inferred) == len(names) else InferredTests()
        output = outputs[index] if len(outputs) == len(names) else OutputColumn(name, frozenset())
        about = upstream.description(origin) or describe_column(
            query, executor.catalog, index, dataclasses.replace(output, name=name)
        )
        kind = origin[1].type if origin else _computed_type(query, index)
        column = Column(name, kind, about, personal=personal or None)
        if not _SAFE_NAME.fullmatch(name):
            yield ModelColumn(column)
            continue
        may_list = executor.privacy.shows_values and not personal and not is_id(name)
        values = _accepted_values(origin, inferred, verifier) if may_list else ()
        is_key = ran and grain == (name,) and origin and origin[1].name == own_key(origin[0])
        column = replace(
            column,
            not_null=inferred.not_null or bool(is_key),
            accepted_values=values if all(map(_SAFE_VALUE.fullmatch, values)) else (),
        )
        total = inferred.total if ran else None
        if total and re.search(r"[{}\\]", total.filter):  # dbt would render it as Jinja
            total = None
        yield ModelColumn(
            column, origin and _relationship(origin, name, upstream, verifier, ran), total
        )
        yield from _struct_fields(origin, name) if origin else ()


def _computed_type(query: Query, index: int) -> str:
    """Where sqlglot can tell it. Models that are planned on this one need it."""
    items = query.resolved.selects if isinstance(query.resolved, exp.Query) else []
    found = items[index].type if index < len(items) else None
    name = found.sql(query.dialect) if isinstance(found, exp.DataType) else ""
    return name if kind_of(name) in ("time", "number", "text", "boolean") else ""


def _personal_flags(privacy: Privacy, query: Query, names: tuple[str, ...]) -> tuple[bool, ...]:
    flags = privacy.personal_outputs(query)
    if flags is not None and len(flags) == len(names):
        return flags
    read = ((table, column.name) for table in query.tables for column in table.columns)
    return (any(privacy.is_personal(*column) for column in read),) * len(names)


def _accepted_values(
    origin: Origin | None, inferred: InferredTests, verifier: TestVerifier
) -> tuple[str, ...]:
    if origin is None:
        return inferred.case_values
    table, column = origin
    kind, listed = kind_of(column.type), column.accepted_values
    if kind != "text" and (kind != "unknown" or not all(value[:1].isalpha() for value in listed)):
        return ()
    is_enum = not _ENUM_WORDS.isdisjoint(split(column.name)[-1:])
    return listed or (verifier.accepted_values(table, column) if is_enum else ())


def _relationship(
    origin: Origin, name: str, upstream: Upstream, verifier: TestVerifier, ran: bool
) -> Origin | None:
    """The key for the column's `relationships` test. Offline, only a declared one is used."""
    for table, key in islice(upstream.parents(origin), 3):
        declared = table.id == origin[0].id or any(
            (foreign.columns, foreign.to_table) == ((origin[1].name,), table.id)
            for foreign in origin[0].foreign_keys
        )
        usable = table.refs and _SAFE_NAME.fullmatch(key.name)
        if usable and (verifier.refers_to(name, table, key) if ran else declared):
            return table, key
    return None


def _struct_fields(origin: Origin, name: str) -> Iterator[ModelColumn]:
    """The documented fields of a struct that is passed on whole."""
    table, root = origin
    for field in table.columns:
        if field.name.startswith(f"{root.name}."):
            path = name + field.name.removeprefix(root.name)
            yield ModelColumn(Column(path, field.type, field.description, personal=field.personal))


def _verify_tests(columns: list[ModelColumn], verifier: TestVerifier) -> list[ModelColumn]:
    """The columns without the tests that fail on today's data."""

    def failure_conditions(column: Column) -> tuple[str, str]:
        values = column.accepted_values
        return (
            verifier.is_null(column.name) if column.not_null else "",
            verifier.is_not_in(column.name, values) if values else "",
        )

    conditions = [text for draft in columns for text in failure_conditions(draft.column) if text]
    never_met = verifier.conditions_never_met(conditions)

    def verify(draft: ModelColumn) -> ModelColumn:
        is_null, is_unlisted = failure_conditions(draft.column)
        values = draft.column.accepted_values if is_unlisted in never_met else ()
        column = replace(draft.column, not_null=is_null in never_met, accepted_values=values)
        reconciles = draft.total and verifier.reconciles(column.name, draft.total)
        return ModelColumn(column, draft.parent, draft.total if reconciles else None)

    return parallel_map(verify, columns, _WORKERS)
