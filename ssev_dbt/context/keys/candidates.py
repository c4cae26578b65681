"""The keys and joins that tests, semantic entities, the project's models and names suggest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from ssev_dbt.context.ddl import real_names
from ssev_dbt.context.privacy.shapes import is_personal_name
from ssev_dbt.context.retrieval.layers import entity, layer
from ssev_dbt.context.words import split, stems
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.lineage.model_joins import JoinedColumns, model_joins

Origin = Literal["test", "entity", "model", "name"]

_MAX_MODELS = 40  # whose SQL is read for one prompt
_ENDING = 5  # letters that a column must share with the end of a key's name
_SUBJECT_WORDS = 3  # a description says what a column refers to within this many words
_KEY_WORDS = frozenset(
    ("id", "identifier", "key", "sk", "fk", "pk", "uuid", "guid", "code", "cd", "number", "no")
) | {"ref"}
_ROW_ID_NAMES = ("id", "uuid", "guid", "identifier", "code", "key")
_FOLDED_KEY = re.compile(r"(\w{3,}?)(?:id|key|code)")  # engines fold `PaperId` to `paperid`
_LAYER_PREFIX = re.compile(r"^(?:stg|int|base|raw|src|dim|fct)_")


class End(NamedTuple):
    """One side of a join, or a key."""

    table: str  # a Table.id
    columns: tuple[str, ...]


@dataclass(frozen=True)
class JoinCandidate:
    """`end` may refer to one of the `owners`, of which it may itself be one."""

    end: End
    owners: tuple[End, ...]  # the likeliest first
    origin: Origin
    needs_unique_owner: bool = False


def join_candidates(tables: Sequence[Table], catalog: Catalog, cache: Cache) -> list[JoinCandidate]:
    """Among these tables, the best founded first."""
    declared = list(_declared(tables))
    # A column with a tested relationship needs no guess, even if its parent is not shown.
    tested = {End(table.id, key.columns) for table in tables for key in table.foreign_keys}
    guessed = [*_by_entity(tables), *_by_name(tables)]
    in_models = list(_in_models(tables, catalog, cache))
    found = [*declared, *in_models, *guessed]
    guessed += _by_weak_signs(tables, found)
    found = [*declared, *in_models, *(c for c in guessed if c.end not in tested)]
    return sorted(found, key=lambda c: ("test", "entity", "model", "name").index(c.origin))


def seeming_keys(table: Table) -> list[End]:
    """Its untested entities and, with no tested key, the columns that are named like its key."""
    keys = [key for _, key, owns in _entities(table) if owns]
    if not table.unique_keys:
        keys += [End(table.id, (c.name,)) for c in table.columns if _is_own_key(table, c.name)]
        # `payment_ref` leads `billing_payments`.
        for first in table.columns[:1] if not keys else ():
            if (words := _refers_to(first.name)) and words == entity(table)[-1:]:
                keys.append(End(table.id, (first.name,)))
    return [key for key in dict.fromkeys(keys) if key.columns not in table.unique_keys]


def key_candidates(table: Table) -> list[End]:
    """With nothing else to go by, the first column, if it is named like any key."""
    first = [End(table.id, (c.name,)) for c in table.columns[:1] if _is_key_name(c.name)]
    return seeming_keys(table) or ([] if table.unique_keys else first)


def _declared(tables: Sequence[Table]) -> Iterator[JoinCandidate]:
    by_id = {table.id: table for table in tables}
    for table in tables:
        for key in table.foreign_keys:
            if parent := by_id.get(key.to_table):
                end, owner = _end(table, key.columns), _end(parent, key.to_columns)
                if end.columns and owner.columns:
                    yield JoinCandidate(end, (owner,), "test")


def _by_entity(tables: Sequence[Table]) -> Iterator[JoinCandidate]:
    owners = defaultdict(list)
    ends = []
    for table in tables:
        for name, end, owns in _entities(table):
            ends.append((name, end))
            if owns:
                owners[name].append((entity(table) != stems(name), end))
    for name, end in ends:
        if owners[name]:
            yield JoinCandidate(end, tuple(owner for _, owner in sorted(owners[name])), "entity")


def _entities(table: Table) -> Iterator[tuple[str, End, bool]]:
    for each in table.entities:
        if (end := _end(table, each.columns)).columns:
            yield each.name, end, each.type in ("primary", "unique")


def _in_models(tables: Sequence[Table], catalog: Catalog, cache: Cache) -> Iterator[JoinCandidate]:
    """A join of two staging models also stands for one of the marts that are built on them."""
    shown_for = {
        parent: table
        for table in tables
        for parent in table.parents
        if parent in catalog.by_id and entity(catalog.by_id[parent]) == entity(table)
    } | {table.id: table for table in tables}
    models = [
        model
        for model in catalog.by_id.values()
        if sum(parent in shown_for for parent in model.parents) >= min(2, len(model.parents) or 1)
        and "join" in model.code.lower()
    ]
    kind = dict[str, list[JoinedColumns]]
    known = (cache.get("model-joins", catalog.stamp, kind) if models else None) or {}
    models = sorted(models, key=lambda model: model.id)[:_MAX_MODELS]
    if unread := {m.id: model_joins(m, catalog) for m in models if m.id not in known}:
        known |= unread
        if catalog.stamp:
            cache.put("model-joins", catalog.stamp, known)
    for model in models:
        for sides in known[model.id]:
            ends = [_end(shown_for[id_], names) for id_, names in sides if id_ in shown_for]
            if len(ends) == 2 and ends[0] != ends[1] and all(end.columns for end in ends):
                yield JoinCandidate(ends[0], (ends[1],), "model")


def _by_name(tables: Sequence[Table]) -> Iterator[JoinCandidate]:
    named: dict[tuple[str, ...], list[tuple[Table, str]]] = defaultdict(list)
    leading: dict[str, list[tuple[Table, str]]] = defaultdict(list)
    for table in tables:
        for name in (c.name for c in table.columns if _is_own_key(table, c.name)):
            named[entity(table)].append((table, name))
        for name in (c.name for c in table.columns[:1] if _refers_to(c.name)):
            leading[name.lower()].append((table, name))
    for table in tables:
        for column in table.columns:
            if not _is_key_name(column.name) or _is_own_key(table, column.name):
                continue
            words = _refers_to(column.name)
            # `billing_address_id` may lead to `addresses`.
            by_table = (_fitting(table, column.name, named.get(words[n:], ())) for n in range(3))
            owners = next(filter(None, by_table), None)
            same_name = _fitting(table, column.name, leading.get(column.name.lower(), ()))
            end = End(table.id, (column.name,))
            if owners:
                yield JoinCandidate(end, owners[:1], "name")
            elif same_name:
                yield JoinCandidate(end, same_name, "name", needs_unique_owner=True)


def _by_weak_signs(tables: Sequence[Table], found: Sequence[JoinCandidate]) -> list[JoinCandidate]:
    """For the columns that nothing else explains. The data must bear these out."""
    explained = {candidate.end for candidate in found if candidate.owners != (candidate.end,)}
    joined = {frozenset((c.end.table, owner.table)) for c in found for owner in c.owners}
    own_keys: dict[tuple[str, ...], list[tuple[Table, str]]] = defaultdict(list)
    by_name: dict[str, list[tuple[Table, str]]] = defaultdict(list)
    by_ending: dict[str, list[tuple[Table, str]]] = defaultdict(list)
    for table in tables:
        for place, name in enumerate(column.name for column in table.columns):
            if _is_own_key(table, name):
                own_keys[entity(table)].append((table, name))
            if _is_key_name(name) and not place:
                by_ending[name.lower()[-_ENDING:]].append((table, name))
            is_own_label = _is_label(name) and (not place or stems(name)[:-1] == entity(table))
            if is_own_label or (_is_key_name(name) and not _refers_to(name)):
                by_name[name.lower()].append((table, name))

    def owners_of(table: Table, column: Column) -> list[tuple[Table, str]]:
        name = column.name.lower()
        if _is_label(name):  # `state_name`, where no key joins the two tables
            return [o for o in by_name.get(name, ()) if {table.id, o[0].id} not in joined]
        if not _is_key_name(name) and not name.endswith("_by"):  # `from_airport`
            is_text = kind_of(column.type) == "text"
            return own_keys.get(stems(column.name)[-1:], []) if is_text else []
        if len(by_name.get(name, ())) > 1:  # `pid`, wherever in its table it stands
            return by_name[name]
        alike = [
            (owner, key)
            for owner, key in by_ending.get(name[-_ENDING:], ())
            if owner is not table and _is_key_with_infix(name, key.lower())
        ]
        # "The member of staff who looks after the client" is one of `staff`.
        # "The section number of the course" only repeats the name, and is not one of `course`.
        subject = stems(column.description)[:_SUBJECT_WORDS]
        is_repeat = subject[:1] == _refers_to(column.name)[:1]
        mentioned = (own_keys.get((word,)) for word in subject if not is_repeat)
        return alike or next(filter(None, mentioned), [])

    # Where the data can't tell, `publication` owns `pid`, and not `domain_publication`.
    words_in_name = {t.id: (len(entity(t)), -len(t.columns)) for t in tables}
    candidates = []
    for table in tables:
        for column in table.columns:
            end = End(table.id, (column.name,))
            if end not in explained and not _is_own_key(table, column.name):
                owners = _fitting(table, column.name, owners_of(table, column))
                owners = tuple(sorted(owners, key=lambda owner: words_in_name[owner.table]))
                if set(owners) - {end} and not is_personal_name(column.name):
                    candidates.append(JoinCandidate(end, owners, "name", needs_unique_owner=True))
    return candidates


def _is_key_with_infix(name: str, key: str) -> bool:
    """As `sbtxcustid` is `sbcustid`, and `citedpaperid` is `paperid`."""
    cuts = range(len(key) - _ENDING + 1)
    return any(name.startswith(key[:cut]) and name.endswith(key[cut:]) for cut in cuts)


def _is_label(name: str) -> bool:
    return name.lower().endswith("_name")


def _fitting(table: Table, name: str, owners: Sequence[tuple[Table, str]]) -> tuple[End, ...]:
    """The owners that the column can refer to, the nearest by name and layer first."""
    if not owners:
        return ()
    fitting = [
        (owner, key)
        for owner, key in owners
        if _kind(owner, key) == _kind(table, name)
        and (_is_code(key) == _is_code(name) or not _is_key_name(name))
        # Two source systems number their customers alike, so the data can't tell them apart.
        and len({_system(table), _system(owner)} - {""}) < 2
    ]
    fitting.sort(
        key=lambda each: (
            each[1].lower() != name.lower() and each[1].lower() not in _ROW_ID_NAMES,
            layer(each[0]) != layer(table),
            _system(each[0]) != _system(table),
            -layer(each[0]),
            -len(set(split(each[0].name)) & set(split(table.name))),
            each[0].id,
        )
    )
    return tuple(End(owner.id, (key,)) for owner, key in fitting)


def _end(table: Table, names: Sequence[str]) -> End:
    """With no columns if the table lacks one of them."""
    return End(table.id, real_names(names, table))


def _is_own_key(table: Table, name: str) -> bool:
    words = _refers_to(name)
    if words and words[-1] not in stems(table.name):  # quicker to tell than the entity
        return False
    return name.lower() in _ROW_ID_NAMES or bool(words and words == entity(table))


def _is_key_name(name: str) -> bool:
    # `aid` and `pid` name no table, but may be another's first column.
    return bool(_refers_to(name)) or (len(name) > 2 and name.lower().endswith("id"))


@lru_cache(maxsize=50_000)
def _refers_to(name: str) -> tuple[str, ...]:
    """The stems of `customer` for `customer_id`, `id_customer` or `customerid`."""
    words = split(name)
    if len(words) > 1 and words[-1] in _KEY_WORDS:
        return stems(" ".join(words[:-1]))
    if len(words) > 1 and words[0] in ("id", "fk"):
        return stems(" ".join(words[1:]))
    folded = _FOLDED_KEY.fullmatch(name.lower())
    return stems(folded[1]) if folded else ()


def _is_code(name: str) -> bool:
    return name.lower().endswith(("code", "_cd"))


def _kind(table: Table, name: str) -> str:
    column = table.column(name)
    return kind_of(column.type) if column else "unknown"


def _system(table: Table) -> str:
    """`shop` for `stg_shop__orders`."""
    return _LAYER_PREFIX.sub("", table.name.lower().rpartition("__")[0])
