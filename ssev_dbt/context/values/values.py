"""Real values for prompts and checks, within the limits of privacy, time and cost."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from ssev_dbt.context.budget import MIN_VALUE_CHARS
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.probes import ValueProbes
from ssev_dbt.context.values.profile import ProfileStore, SkipCause, TableProfile, ValueList
from ssev_dbt.context.values.profiler import WIDE, Profiler, skip_cause
from ssev_dbt.context.values.search import ValueSearch, best_matches, nearest_values
from ssev_dbt.context.values.text import TableValues, describe, value_literal
from ssev_dbt.context.words import fold
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import QueryError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.session import Session

_WORKERS = 6
_QUERY_SECONDS = 10
_TOTAL_SECONDS = 30
# Shares of the command's limit on bytes scanned. The rest is for the candidates.
_SAMPLING_SHARE, _CHECKING_SHARE = 0.1, 0.2
_SEARCHED_TABLES = 20  # the question's words are looked up in this many of the best tables
_QUESTIONS_KEPT = 30
_MAX_WITHHELD_MATCHES = 5
# The warehouse's own message is never shown, since it may quote a value.
_SKIP_REASONS: dict[SkipCause, str] = {
    "partition_filter": "a query on it needs a partition filter",
    "deadline": "the time for sampling ran out",
    "timeout": "reading it took too long",
    "bytes": "reading it would scan too many bytes",
    "error": "a query on it failed",
}


class Values:
    """Reads values for one command, from the cache where it can and else from the warehouse."""

    def __init__(
        self,
        guard: Guard,
        session: Session,
        privacy: Privacy,
        cache: Cache,
        stamp: str,
        settings: Settings,
    ) -> None:
        self._guard = guard
        self._checking = session.aside(settings.query_timeout, _CHECKING_SHARE)
        self._sampling = session.aside(_QUERY_SECONDS, _SAMPLING_SHARE)
        self._privacy = privacy
        self._samples = settings.samples
        self._store = ProfileStore(cache, stamp, privacy, settings)
        self._profiles: dict[str, TableProfile] = {}
        self._skipped: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def skipped(self) -> tuple[str, ...]:
        """A sentence for each table so far whose values are missing, in whole or in part."""
        return tuple(self._skipped.values())

    def of(
        self, tables: Sequence[Table], question: str, budget: int = MIN_VALUE_CHARS
    ) -> dict[str, TableValues]:
        """For tables given best first. `budget` caps the characters of notes and samples."""
        if not self._samples:
            self._store.purge_personal(self._guard.catalog)
            return {table.id: TableValues() for table in tables}
        names = [name for t in tables for name in (t.name, *(c.name for c in t.columns))]
        search = ValueSearch(question, names)
        profiles = self._load_profiles(tables, search)
        # The cache may hold more than this question would have read, which must not show.
        found = {
            t.id: profiles[t.id].asked.get(_look_up_key(t, search), {})
            for t in _searched(tables, search)
        }
        profiles = {t.id: self._shown_part(t, profiles[t.id]) for t in tables}
        dialect = self._guard.catalog.dialect
        described = describe(tables, profiles, dialect, budget)
        for (table_id, column), values in best_matches(search, profiles, found).items():
            note = described[table_id].notes.get(column, "")
            hints = tuple(
                literal
                for value in values
                if (literal := value_literal(value, dialect)) not in note
                or fold(value) not in search.ordinary_words
            )
            if hints:
                described[table_id].matches[column] = hints
        deadline = time.monotonic() + _TOTAL_SECONDS
        best = tables[:_SEARCHED_TABLES]
        withheld_matches = parallel_map(
            lambda t: self._withheld_matches(t, profiles[t.id], search, deadline), best, _WORKERS
        )
        for table, matches in zip(best, withheld_matches, strict=True):
            described[table.id].matches |= matches
        return described

    def exists(self, table: Table, column: str, value: str) -> bool | None:
        """Whether any row holds the value now. None where the warehouse can't say."""
        table = self._full_table(table)
        if table.required_filter or (known := table.column(column)) is None:
            return None
        probe = ValueProbes(table, self._guard.catalog.dialect).exists(known.name, value)
        try:
            return self._checking.run(self._guard.admit(probe)).row_count > 0
        except QueryError:
            return None

    def nearest(self, table: Table, column: str, value: str) -> tuple[str, ...]:
        """The column's values that are most like one that it lacks."""
        table = self._full_table(table)
        known = table.column(column)
        if known is None or (profile := self._profile_with(table, known.name)) is None:
            return ()
        if known.name in profile.withheld:  # only other spellings of the same value may be shown
            with suppress(QueryError):
                found = self._values_equal_to(
                    table, [known.name], fold(value).split(), {fold(value)}
                )
                return tuple(other for other in found.get(known.name, ()) if other != value)
        if (listed := profile.lists.get(known.name)) is None:
            return ()
        lists = [listed]
        if not listed.complete and (words := _words_and_halves(value)):
            with suppress(QueryError):
                lists += self._safe_look_up(table, [known.name], words).values()
        return () if self._privacy.is_personal(table, known.name) else nearest_values(value, lists)

    def listed(self, table: Table, column: str) -> tuple[str, ...]:
        """The sampled values of a text column, if they may be shown."""
        profile = self._profile_with(table, column)
        found = profile and profile.lists.get(column)
        return found.values if found and not self._privacy.is_personal(table, column) else ()

    def placeholder(self, table: Table, column: str) -> int | None:
        """A number such as -1 or 999 that stands apart from the column's other values."""
        profile = self._profile_with(table, column)
        return profile.placeholders.get(column) if profile else None

    def _profile_with(self, table: Table, column: str) -> TableProfile | None:
        table = self._full_table(table)
        known = table.column(column)
        if not self._samples or known is None or self._privacy.is_personal(table, known.name):
            return None
        return self._load_profiles([replace(table, columns=(known,))])[table.id]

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

    def _load_profiles(
        self, shown: Sequence[Table], search: ValueSearch | None = None
    ) -> dict[str, TableProfile]:
        with self._lock:
            tables = [self._full_table(table) for table in shown]
            before = {t.id: self._profiles.get(t.id) or self._store.get(t) for t in tables}
            deadline = time.monotonic() + _TOTAL_SECONDS
            wanted = [(table, self._columns_to_read(table, before[table.id])) for table in shown]
            unread = [
                (self._full_table(table), names) for table, names in wanted if names is not None
            ]
            read = parallel_map(
                lambda job: (job[0].id, self._profiler(job[0]).read(job[1], deadline)),
                unread,
                _WORKERS,
            )
            profiles = {id_: profile for id_, profile in before.items() if profile} | dict(read)
            if search:
                profiles |= parallel_map(
                    lambda t: (t.id, self._with_look_up(t, profiles[t.id], search, deadline)),
                    _searched(shown, search),
                    _WORKERS,
                )
            # Stored last: a column that proved personal in one table is so downstream of it too.
            for table in tables:
                self._remember(
                    table, profiles[table.id], profiles[table.id] is not before[table.id]
                )
            self._store.purge_personal(self._guard.catalog)
            return {table.id: self._profiles[table.id] for table in tables}

    def _remember(self, table: Table, profile: TableProfile, changed: bool) -> None:
        if changed and profile.skipped != "deadline":
            self._profiles[table.id] = self._store.put(table, profile)
        else:
            self._profiles[table.id] = self._store.without_personal(table, profile)
        if profile.skipped:
            values = "Some values" if profile.cells else "Values"
            reason = _SKIP_REASONS[profile.skipped]
            self._skipped[table.id] = f"{values} of {table.name} were not sampled: {reason}."

    def _columns_to_read(self, shown: Table, profile: TableProfile | None) -> list[str] | None:
        """The columns to read, or None if the profile will do."""
        table = self._full_table(shown)
        have = set(profile.columns if profile else ())
        wanted = have | {c.name for c in (shown if len(table.columns) > WIDE else table).columns}
        names = [
            column.name
            for column in table.columns
            if column.name in wanted and not self._privacy.is_personal(table, column.name)
        ]
        return None if profile and have.issuperset(names) else names

    def _with_look_up(
        self, shown: Table, profile: TableProfile, search: ValueSearch, deadline: float
    ) -> TableProfile:
        """The profile, after searching its partly listed columns for the question's words."""
        table, question_key = self._full_table(shown), _look_up_key(shown, search)
        partial = [
            name
            for name, found in self._shown_part(shown, profile).lists.items()
            if not found.complete and not self._privacy.is_personal(table, name)
        ]
        if (
            not partial
            or profile.skipped
            or question_key in profile.asked
            or time.monotonic() > deadline
        ):
            return profile
        found: dict[str, ValueList] = {}
        partial.sort(key=lambda name: not profile.lists[name].repeats)  # ids and free text last
        try:
            found = self._safe_look_up(table, partial, search.words)
        except QueryError as error:
            self._note_no_look_up(table, error)
        recent = [*profile.asked.items(), (question_key, found)][-_QUESTIONS_KEPT:]
        return replace(profile, asked=dict(recent))

    def _safe_look_up(
        self, table: Table, names: Sequence[str], words: Sequence[str]
    ) -> dict[str, ValueList]:
        """Judges what it finds again: the column was judged only by its commonest values."""
        found = self._profiler(table).look_up(names, words)
        return {
            name: listed
            for name, listed in found.items()
            if self._privacy.judge(table, name, listed.values, shared=True)
        }

    def _withheld_matches(
        self, shown: Table, profile: TableProfile, search: ValueSearch, deadline: float
    ) -> dict[str, tuple[str, ...]]:
        """The withheld values that the question itself contains, as literals.

        They are never cached. That there are none is, so that the next run needs no login.
        """
        to_find = {name: search.words_to_find(column) for name, column in profile.withheld.items()}
        names = [name for name in to_find if to_find[name] and shown.column(name)]
        if not names or profile.skipped or time.monotonic() > deadline:
            return {}
        names.sort(key=lambda name: profile.withheld[name].checksums is None)  # likely finds first
        words = list(dict.fromkeys(word for name in names for word in to_find[name]))
        table, key = self._full_table(shown), digest(names, sorted(search.literal_phrases), words)
        if key in profile.fruitless:
            return {}
        try:
            found = self._values_equal_to(table, names, words, search.literal_phrases)
        except QueryError as error:
            self._note_no_look_up(shown, error)
            return {}
        if not found:
            with self._lock:
                whole = self._profiles[table.id]
                fruitless = (*whole.fruitless, key)[-_QUESTIONS_KEPT:]
                self._remember(table, replace(whole, fruitless=fruitless), changed=True)
        dialect = self._guard.catalog.dialect
        return {name: tuple(value_literal(v, dialect) for v in found[name]) for name in found}

    def _values_equal_to(
        self, table: Table, names: Sequence[str], words: Sequence[str], keys: set[str]
    ) -> dict[str, list[str]]:
        found = self._profiler(table).look_up(names, words) if words else {}
        equal = {
            name: [v for v, key in zip(listed.values, listed.keys, strict=True) if key in keys]
            for name, listed in found.items()
        }
        return {name: values[:_MAX_WITHHELD_MATCHES] for name, values in equal.items() if values}

    def _note_no_look_up(self, table: Table, error: QueryError) -> None:
        reason = _SKIP_REASONS[skip_cause(error)]
        note = f"The question's words were not looked up in {table.name}: {reason}."
        self._skipped[table.id] = note

    def _shown_part(self, shown: Table, profile: TableProfile) -> TableProfile:
        """A wide table's profile also holds the columns that earlier questions showed."""
        if len(self._full_table(shown).columns) <= WIDE:
            return profile
        return profile.keep_columns({column.name for column in shown.columns}.__contains__)

    def _profiler(self, table: Table) -> Profiler:
        return Profiler(table, self._guard, self._sampling, self._privacy)

    def _full_table(self, table: Table) -> Table:
        return self._guard.catalog.by_id.get(table.id, table)


def _searched(tables: Sequence[Table], search: ValueSearch) -> Sequence[Table]:
    return tables[:_SEARCHED_TABLES] if search.words and search.has_non_schema_words else ()


def _look_up_key(shown: Table, search: ValueSearch) -> str:
    return digest(search.words, [column.name for column in shown.columns])


def _words_and_halves(value: str) -> list[str]:
    """A typo leaves one half of a word intact, so the halves are searched for too."""
    words = fold(value).split()[:6]
    halves = [h for w in words if len(w) > 5 for h in (w[: len(w) // 2], w[len(w) // 2 :])]
    return [*words, *halves]
