"""Real values for prompts and checks, within the limits of privacy, time and cost."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.folding import fold
from ssev_dbt.context.values.matches import best_matches, nearest_values
from ssev_dbt.context.values.profile import Profile, ValueList
from ssev_dbt.context.values.profile_store import ProfileStore
from ssev_dbt.context.values.profiler import OUT_OF_TIME, Profiler, cause_of
from ssev_dbt.context.values.search import Search
from ssev_dbt.context.values.text import TableValues, describe, value_literal
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.probing.value_probes import ValueProbes
from ssev_dbt.warehouse.session import Session

_WORKERS = 6
_QUERY_SECONDS = 10
_TOTAL_SECONDS = 30
# Of the command's bytes. The rest is for the candidates.
_SAMPLING_SHARE, _CHECKING_SHARE = 0.1, 0.2
_WIDE = 150  # columns; of a wider table, only those shown are read
_QUESTIONS_KEPT = 30


class Values:
    """One command's view. `connected` says that a query costs no login, so look-ups are cheap."""

    def __init__(
        self,
        guard: Guard,
        session: Session,
        privacy: Privacy,
        cache: Cache,
        stamp: str,
        settings: Settings,
        connected: bool = False,
    ) -> None:
        self._guard = guard
        self._checking = session.aside(settings.query_timeout, _CHECKING_SHARE)
        self._sampling = session.aside(_QUERY_SECONDS, _SAMPLING_SHARE)
        self._privacy = privacy
        self._samples = settings.samples
        self._connected = connected
        self._store = ProfileStore(cache, stamp, privacy, settings)
        self._profiles: dict[str, Profile] = {}
        self._skipped: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def skipped(self) -> tuple[str, ...]:
        """A sentence for each table so far whose values are missing, in whole or in part."""
        return tuple(self._skipped.values())

    def of(
        self, tables: Sequence[Table], question: str, budget: int | None = None
    ) -> dict[str, TableValues]:
        """`budget` caps the characters of notes and samples. Matches are few, and always given."""
        if not self._samples:
            self._store.sweep(self._guard.catalog)
            return {table.id: TableValues() for table in tables}
        names = [name for t in tables for name in (t.name, *(c.name for c in t.columns))]
        search, asked = Search(question, names), digest(question)
        profiles = self._profiled(tables, search, asked)
        dialect = self._guard.catalog.dialect
        described = describe(tables, profiles, dialect, budget)
        for (table_id, column), values in best_matches(search, profiles, asked).items():
            described[table_id].matches[column] = tuple(value_literal(v, dialect) for v in values)
        return described

    def has(self, table: Table) -> bool:
        """Whether its values can be given with no query."""
        with self._lock:
            profile = self._profiles.get(table.id) or self._store.get(self._whole(table))
            if profile:
                self._profiles[table.id] = profile
            return self._lacking(table, profile) is None

    def exists(self, table: Table, column: str, value: str) -> bool | None:
        """Whether any row holds the value now. None where the warehouse can't say."""
        table = self._whole(table)
        if table.required_filter or (known := table.column(column)) is None:
            return None
        probe = ValueProbes(table, self._guard.catalog.dialect).exists(known.name, value)
        try:
            return self._checking.run(self._guard.admit(probe)).row_count > 0
        except QueryError:
            return None

    def nearest(self, table: Table, column: str, value: str) -> tuple[str, ...]:
        """The column's values that are most like one that it lacks."""
        table = self._whole(table)
        known = table.column(column)
        if not self._samples or known is None or self._privacy.is_personal(table, known.name):
            return ()
        profile = self._profiled([replace(table, columns=(known,))])[table.id]
        if (listed := profile.lists.get(known.name)) is None:
            return ()
        lists = [listed]
        if not listed.complete and (words := _fragments(value)):
            with suppress(QueryError):
                lists += self._profiler(table).look_up([known.name], words).values()
        return () if self._privacy.is_personal(table, known.name) else nearest_values(value, lists)

    def home_of(self, value: str) -> tuple[str, str] | None:
        """A column already read that holds the value in some spelling, and that spelling."""
        key = fold(value)
        for table_id, profile in list(self._profiles.items()):
            for name, listed in profile.lists.items():
                table = self._guard.catalog.by_id[table_id]
                # It may have proved personal since it was read.
                if (
                    len(key) > 2
                    and key in listed.keys
                    and not self._privacy.is_personal(table, name)
                ):
                    return f"{table.name}.{name}", listed.values[listed.keys.index(key)]
        return None

    def _profiled(
        self, shown: Sequence[Table], search: Search | None = None, asked: str = ""
    ) -> dict[str, Profile]:
        with self._lock:
            tables = [self._whole(table) for table in shown]
            before = {t.id: self._profiles.get(t.id) or self._store.get(t) for t in tables}
            deadline = time.monotonic() + _TOTAL_SECONDS
            wanted = [(table, self._lacking(table, before[table.id])) for table in shown]
            cold = [(self._whole(table), names) for table, names in wanted if names is not None]
            self._connected |= bool(cold)
            read = parallel_map(
                lambda job: (job[0].id, self._profiler(job[0]).read(job[1], deadline)),
                cold,
                _WORKERS,
            )
            profiles = {id_: profile for id_, profile in before.items() if profile} | dict(read)
            if search and search.words and self._connected:
                words = search.words
                profiles |= parallel_map(
                    lambda t: (t.id, self._looked_up(t, profiles[t.id], words, asked, deadline)),
                    tables,
                    _WORKERS,
                )
            # Only now, since what one table's values revealed holds for the tables below it.
            for table in tables:
                profile = profiles[table.id]
                keep = profile is not before[table.id] and profile.skipped != OUT_OF_TIME
                finish = self._store.put if keep else self._store.screened
                self._profiles[table.id] = finish(table, profile)
                if profile.skipped:
                    some = "Some values" if profile.cells else "Values"
                    note = f"{some} of {table.name} were not sampled: {profile.skipped}."
                    self._skipped[table.id] = note
            self._store.sweep(self._guard.catalog)
            return {table.id: self._profiles[table.id] for table in tables}

    def _lacking(self, shown: Table, profile: Profile | None) -> list[str] | None:
        """The columns to read, or None if the profile will do."""
        table = self._whole(shown)
        have = set(profile.columns if profile else ())
        wanted = have | {c.name for c in (shown if len(table.columns) > _WIDE else table).columns}
        names = [
            column.name
            for column in table.columns
            if column.name in wanted and not self._privacy.is_personal(table, column.name)
        ]
        return None if profile and have.issuperset(names) else names

    def _looked_up(
        self, table: Table, profile: Profile, words: list[str], asked: str, deadline: float
    ) -> Profile:
        """The profile, with what the question's words find in the columns that it lists in part."""
        partial = [
            name
            for name, found in profile.lists.items()
            if not found.complete and not self._privacy.is_personal(table, name)
        ]
        if not partial or profile.skipped or asked in profile.asked or time.monotonic() > deadline:
            return profile
        found: dict[str, ValueList] = {}
        partial.sort(key=lambda name: not profile.lists[name].repeats)  # ids and free text last
        try:
            found = self._profiler(table).look_up(partial, words)
        except QueryError as error:
            note = f"The question's words were not looked up in {table.name}: {cause_of(error)}."
            self._skipped[table.id] = note
        recent = [*profile.asked.items(), (asked, found)][-_QUESTIONS_KEPT:]
        return replace(profile, asked=dict(recent))

    def _profiler(self, table: Table) -> Profiler:
        return Profiler(table, self._guard, self._sampling, self._privacy)

    def _whole(self, table: Table) -> Table:
        return self._guard.catalog.by_id.get(table.id, table)


def _fragments(value: str) -> list[str]:
    """Its words, and their halves: a slip of the pen leaves one half whole."""
    words = fold(value).split()[:6]
    halves = [h for w in words if len(w) > 5 for h in (w[: len(w) // 2], w[len(w) // 2 :])]
    return [*words, *halves]
