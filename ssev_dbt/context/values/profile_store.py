"""Profiles on disk. Only safe values get in, and none stays once its column proves personal."""

import time
from contextlib import suppress

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.privacy.safe_values import RULES_VERSION
from ssev_dbt.context.values.profile import Profile
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.settings import Settings

_FOLDER = "values"
# A table that could not be read is tried again sooner than the others, but not on every run.
_RETRY_SECONDS = 900


class ProfileStore:
    def __init__(self, cache: Cache, stamp: str, privacy: Privacy, settings: Settings) -> None:
        self._cache = cache
        self._stamp = stamp
        self._privacy = privacy
        self._settings = settings

    def get(self, table: Table) -> Profile | None:
        stored: Profile | None = self._cache.get(_name(table), self._stamp_of(table), Profile)
        if stored is None:
            return None
        lifetime = self._settings.sample_hours * 3600
        if stored.skipped and not table.required_filter:
            lifetime = min(lifetime, _RETRY_SECONDS)
        if time.time() - stored.read_at >= lifetime:
            return None
        return stored if self.screened(table, stored) is stored else self.put(table, stored)

    def put(self, table: Table, profile: Profile) -> Profile:
        profile = self.screened(table, profile)
        if self._settings.sample_hours:
            self._cache.put(_name(table), self._stamp_of(table), profile)
        return profile

    def screened(self, table: Table, profile: Profile) -> Profile:
        for name, safe in profile.judged.items():
            self._privacy.note_judged(table, name, safe)
        return profile.keeping(lambda name: not self._privacy.is_personal(table, name))

    def sweep(self, catalog: Catalog) -> None:
        """After a change of marks, clears their values out of every table, asked about or not."""
        if self._cache.folder is None:
            return
        marks = digest(
            RULES_VERSION,
            self._settings.personal_columns,
            self._settings.safe_columns,
            self._privacy.found_by_shape(),
            [table.id for table in catalog.by_id.values() if table.personal],
            [(t.id, c.name) for t in catalog.by_id.values() for c in t.columns if c.personal],
            [
                (t.id, c.name)
                for t in catalog.by_id.values()
                for c in t.columns
                if c.personal is False
            ],
        )
        if self._cache.get("swept", marks, bool):
            return
        tables = {self._cache.folder / _name(table): table for table in catalog.by_id.values()}
        with suppress(OSError):
            for path in (self._cache.folder / _FOLDER).glob("[!.]*"):
                if path not in tables or self.get(tables[path]) is None:
                    path.unlink(missing_ok=True)
            self._cache.put("swept", marks, True)

    def _stamp_of(self, table: Table) -> str:
        columns = [
            (c.name, c.type, c.accepted_values, self._privacy.declared_safe(table, c.name))
            for c in table.columns
        ]
        place = table.name, table.relation or table.code, table.required_filter
        return digest(RULES_VERSION, self._stamp, place, columns)


def _name(table: Table) -> str:
    return f"{_FOLDER}/{digest(table.id)}"
