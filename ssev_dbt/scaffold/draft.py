"""The one model writer: from a query that works to a model with docs and proven tests."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from ssev_dbt.context.words import split
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.job import Job
from ssev_dbt.scaffold.data_tests import (
    InferredTests,
    TestVerifier,
    infer_tests,
    joined_key,
    likely_grain,
    reads_clock,
)
from ssev_dbt.scaffold.formatter import Formatter
from ssev_dbt.scaffold.model import Model, ModelColumn
from ssev_dbt.scaffold.restyle import restyle
from ssev_dbt.scaffold.upstream import Origin, Upstream, is_id, own_key
from ssev_dbt.sql.blocks import grain_positions
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.lineage import output_sources
from ssev_dbt.sql.query import Query

# Sets of values that a program fixes. Cities and product names grow with the business.
_CLOSED_SETS = {"status", "type", "kind", "method", "channel", "tier", "stage", "priority", "mode"}
# dbt pastes names and values into its tests' SQL and Jinja as they are.
_SAFE_NAME = re.compile(r"[\w ]+")
_SAFE_VALUE = re.compile(r"[\w .&/+:<>=$-]{1,40}")
_WORKERS = 4


def draft_model(job: Job, winner: Candidate, formatter: Formatter | None) -> Model:
    assert winner.query
    # A pivot makes column names of values, and those may be personal.
    secret = winner.result and job.executor.privacy.mask_result(winner.query, winner.result).columns
    keep_names = bool(secret and secret != winner.columns)
    candidate, text = restyle(job, winner, formatter, keep_names)
    candidate = job.executor.check(candidate)
    if keep_names:
        return Model(candidate, text)

    job.log.progress.stage("Trying the tests")
    query, result = candidate.query, candidate.result
    assert query
    verifier, grain = TestVerifier(job.executor, query), _grain(job.executor, candidate)
    columns = list(_columns(job.executor, candidate, verifier, grain))
    joined = joined_key(list(grain), query.dialect) if len(grain) > 1 else ""
    return Model(
        candidate,
        text,
        tuple(_proven(columns, verifier) if result else columns),
        grain,
        joined if joined and (not result or verifier.unique_on(joined)) else "",
        never_empty=bool(result and result.row_count and not reads_clock(query)),
    )


def _grain(executor: Executor, candidate: Candidate) -> tuple[str, ...]:
    query, names = candidate.query, candidate.columns
    assert query
    if candidate.result is None:
        grain = tuple(names[place] for place in grain_positions(query) if place < len(names))
    elif (
        not (grain := executor.checker.grain(query, candidate.result))
        and candidate.result.row_count
    ):
        likely = tuple(names[place] for place in likely_grain(query, own_key) if place < len(names))
        grain = likely if executor.checker.is_unique(query, likely) else ()
    return grain if all(map(_SAFE_NAME.fullmatch, grain)) else ()


def _columns(
    executor: Executor, candidate: Candidate, verifier: TestVerifier, grain: tuple[str, ...]
) -> Iterator[ModelColumn]:
    """Each with the tests that would make sense, were they true."""
    query, names, ran = candidate.query, candidate.columns, candidate.result is not None
    assert query
    upstream = Upstream(executor.guard)
    outputs, promised = output_sources(query) or [], infer_tests(query)
    for place, (name, personal) in enumerate(
        zip(names, _personal(executor, query, names), strict=True)
    ):
        if name == "*":
            continue
        origin = upstream.origin(outputs[place]) if len(outputs) == len(names) else None
        promise = promised[place] if len(promised) == len(names) else InferredTests()
        kind = origin[1].type if origin else ""
        column = Column(name, kind, upstream.description(origin), personal=personal or None)
        if not _SAFE_NAME.fullmatch(name):
            yield ModelColumn(column)
            continue
        may_list = executor.privacy.shows_values and not personal and not is_id(name)
        values = _values(origin, promise, verifier) if may_list else ()
        is_key = ran and grain == (name,) and origin and origin[1].name == own_key(origin[0])
        column = replace(
            column,
            not_null=promise.not_null or bool(is_key),
            accepted_values=values if all(map(_SAFE_VALUE.fullmatch, values)) else (),
        )
        total = promise.total if ran else None
        total = None if total and re.search(r"[{}\\]", total.filter) else total
        yield ModelColumn(column, origin and _parent(origin, name, upstream, verifier, ran), total)
        yield from _fields(origin, name) if origin else ()


def _personal(executor: Executor, query: Query, names: tuple[str, ...]) -> tuple[bool, ...]:
    marks = executor.privacy.personal_outputs(query)
    if marks is not None and len(marks) == len(names):
        return marks
    read = ((table, column.name) for table in query.tables for column in table.columns)
    return (any(executor.privacy.is_personal(*column) for column in read),) * len(names)


def _values(
    origin: Origin | None, promise: InferredTests, verifier: TestVerifier
) -> tuple[str, ...]:
    if origin is None:
        return promise.labels
    table, column = origin
    kind, listed = kind_of(column.type), column.accepted_values
    if kind != "text" and (kind != "unknown" or not all(value[:1].isalpha() for value in listed)):
        return ()
    is_closed = not _CLOSED_SETS.isdisjoint(split(column.name)[-1:])
    return listed or (verifier.few_values(table, column) if is_closed else ())


def _parent(
    origin: Origin, name: str, upstream: Upstream, verifier: TestVerifier, ran: bool
) -> Origin | None:
    for table, key in islice(upstream.parents(origin), 3):
        declared = table.id == origin[0].id or any(
            (foreign.columns, foreign.to_table) == ((origin[1].name,), table.id)
            for foreign in origin[0].foreign_keys
        )
        usable = table.refs and _SAFE_NAME.fullmatch(key.name)
        if usable and (verifier.refers_to(name, table, key) if ran else declared):
            return table, key
    return None


def _fields(origin: Origin, name: str) -> Iterator[ModelColumn]:
    """The documented fields of a struct that is passed on whole."""
    table, root = origin
    for field in table.columns:
        if field.name.startswith(f"{root.name}."):
            path = name + field.name.removeprefix(root.name)
            yield ModelColumn(Column(path, field.type, field.description, personal=field.personal))


def _proven(columns: list[ModelColumn], verifier: TestVerifier) -> list[ModelColumn]:
    def breaches(column: Column) -> tuple[str, str]:
        values = column.accepted_values
        return (
            verifier.is_null(column.name) if column.not_null else "",
            verifier.is_other(column.name, values) if values else "",
        )

    held = verifier.never(
        [breach for each in columns for breach in breaches(each.column) if breach]
    )

    def proven(each: ModelColumn) -> ModelColumn:
        null, other = breaches(each.column)
        values = each.column.accepted_values if other in held else ()
        column = replace(each.column, not_null=null in held, accepted_values=values)
        total = each.total if each.total and verifier.reconciles(column.name, each.total) else None
        return ModelColumn(column, each.parent, total)

    return parallel_map(proven, columns, _WORKERS)
