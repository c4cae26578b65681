"""Decides which of the suggested keys and joins the data bears out."""

from collections.abc import Iterable, Sequence

from ssev_dbt.context.keys.candidates import (
    End,
    JoinCandidate,
    join_candidates,
    key_candidates,
    seeming_keys,
)
from ssev_dbt.context.keys.keys import Keys, KnownJoin
from ssev_dbt.context.keys.probes import Counts, KeyProbes, Probe
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table

MAX_JOINS = 150
# Any two columns of small numbers overlap, so a name alone needs most of its values to match.
_MIN_MATCHED, _MIN_MATCHED_UNNAMED = 0.5, 0.9
_MIN_ROWS = 2  # fewer are unique on anything
_Equalities = frozenset[frozenset[tuple[str, str]]]  # each between two of (table id, column)


def find_keys(
    shown: Sequence[Table], catalog: Catalog, probes: KeyProbes | None, cache: Cache
) -> Keys:
    """The keys of these tables and the joins among them. With no probes, only tests confirm."""
    tables = [catalog.by_id[table.id] for table in shown]
    candidates = join_candidates(tables, catalog, cache)[:MAX_JOINS]
    keys = [key for table in tables for key in key_candidates(table)]
    data = _KeyCounts(catalog, probes)
    ends = [*keys, *(end for candidate in candidates for end in data.ends_to_count(candidate))]
    data.read((end,) for end in ends)

    chosen: dict[_Equalities, tuple[End, End, JoinCandidate]] = {}
    explained: dict[End, End] = {}  # each with the first owner found for it
    for candidate in candidates:
        end, owner = candidate.end, data.best_owner(candidate)
        if owner is None or owner == end:
            continue
        # A model may join `party_id` to agents, and most of its values be other parties.
        is_open = end not in explained or (
            not candidate.needs_unique_owner and data.has_fewer_values(explained[end], end)
        )
        if candidate.origin == "name" and not is_open:
            continue
        if candidate.origin == "model" and data.owner_rank(end) > data.owner_rank(owner):
            end, owner = owner, end
        explained.setdefault(end, owner)
        chosen.setdefault(_equalities(end, owner), (end, owner, candidate))
    data.read((end, owner) for end, owner, c in chosen.values() if c.origin != "test")

    tested = [End(table.id, key) for table in tables for key in table.unique_keys]
    seeming = [key for table in tables for key in seeming_keys(table)]
    joins = _without_repeats([join for each in chosen.values() if (join := data.join(*each))])
    return Keys(
        unique=tuple(key for key in keys if data.identifies_rows(key)),
        repeated=tuple(key for key in (*seeming, *tested) if data.is_unique(key) is False),
        joins=tuple(sorted(joins, key=lambda join: (join.end, join.owner))),
        unchecked=tuple(table.name for table in tables if table.id in data.uncounted),
    )


def _equalities(end: End, owner: End) -> _Equalities:
    """The same in whatever order a model wrote them."""
    pairs = zip(end.columns, owner.columns, strict=True)
    return frozenset(frozenset(((end.table, a), (owner.table, b))) for a, b in pairs)


def _without_repeats(joins: Sequence[KnownJoin]) -> list[KnownJoin]:
    """Of a join and the same one on more columns, keeps the first if it repeats no row."""
    by_condition = {_equalities(join.end, join.owner): join for join in joins}
    repeats = {
        longer if join.owner_is_unique else shorter
        for shorter, join in by_condition.items()
        for longer, other in by_condition.items()
        if shorter < longer and other.confirmed >= join.confirmed
    }
    return [join for condition, join in by_condition.items() if condition not in repeats]


class _KeyCounts:
    """What tests and probes say about each key and join."""

    def __init__(self, catalog: Catalog, probes: KeyProbes | None) -> None:
        self._catalog = catalog
        self._probes = probes
        self._counts: dict[Probe, Counts] = {}
        self.uncounted: set[str] = set()  # Table.ids

    def read(self, probes: Iterable[Probe]) -> None:
        if self._probes:
            probes = list(probes)
            self._counts |= self._probes.count(probes)
            self.uncounted |= {probe[0].table for probe in probes if probe not in self._counts}

    def ends_to_count(self, candidate: JoinCandidate) -> tuple[End, ...]:
        if candidate.origin == "test" and self._is_tested(candidate.owners[0]):
            return ()
        return candidate.end, *candidate.owners

    def is_unique(self, key: End) -> bool | None:
        """NULL aside. None where neither a test nor the data tells."""
        counts = self._counts.get((key,))
        if counts and counts.found > counts.distinct:
            return False
        if self._is_tested(key) or (counts and counts.whole and counts.distinct):
            return True
        return None

    def identifies_rows(self, key: End) -> bool:
        counts = self._counts.get((key,))
        return bool(counts and counts.whole and counts.distinct == counts.rows >= _MIN_ROWS)

    def rank(self, key: End) -> tuple[bool, int]:
        """A supertype is unique, and holds the keys of all its subtypes."""
        counts = self._counts.get((key,))
        return bool(self.is_unique(key)), counts.distinct if counts else 0

    def has_fewer_values(self, key: End, other: End) -> bool:
        """Under half as many."""
        return 0 < self.rank(key)[1] * 2 < self.rank(other)[1]

    def owner_rank(self, key: End) -> tuple[bool, bool, bool, int]:
        """A child's column may be unique by chance, so a table's own key counts for more."""
        unique, distinct = self.rank(key)
        own = seeming_keys(self._catalog.by_id[key.table])
        is_own = self._is_tested(key) or any(set(k.columns) <= set(key.columns) for k in own)
        has_other_key = bool(own) and not is_own
        return unique, unique and is_own, unique and not has_other_key, distinct

    def best_owner(self, candidate: JoinCandidate) -> End | None:
        owner = max(candidate.owners, key=self.rank)
        return None if candidate.needs_unique_owner and not self.is_unique(owner) else owner

    def join(self, end: End, owner: End, candidate: JoinCandidate) -> KnownJoin | None:
        """None if the data refutes it, or if only a name suggests it and the data can't tell."""
        sides = self.is_unique(end), self.is_unique(owner)
        if candidate.origin == "test":
            return KnownJoin(end, owner, True, *sides, all_match=True)
        matches, owned = self._counts.get((end, owner)), self._counts.get((owner,))
        if not (matches and owned and matches.distinct and (owned.whole or matches.found)):
            return None if candidate.origin == "name" else KnownJoin(end, owner, confirmed=False)
        needed = _MIN_MATCHED_UNNAMED if candidate.needs_unique_owner else _MIN_MATCHED
        share = matches.found / matches.distinct
        if not share or (candidate.origin == "name" and share < needed):
            return None
        counts = self._counts.get((end,))
        has_nulls = bool(counts and counts.found < counts.rows)
        return KnownJoin(
            end,
            owner,
            True,
            *sides,
            all_match=share == 1 and matches.whole,
            end_has_unmatched=has_nulls or (owned.whole and share < 1),
            owner_has_unmatched=matches.whole and owned.whole and matches.found < owned.distinct,
        )

    def _is_tested(self, key: End) -> bool:
        names = {name.lower() for name in key.columns}
        tested = self._catalog.by_id[key.table].unique_keys
        return any(names.issuperset(map(str.lower, each)) for each in tested)
