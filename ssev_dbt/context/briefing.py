"""Everything that a model is told about one question."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.catalog import Catalog, Example, Metric, Table
from ssev_dbt.sql.schemas.ddl import among_themselves


@dataclass(frozen=True)
class Briefing:
    question: str
    catalog: Catalog
    privacy: Privacy
    tables: tuple[Table, ...]
    values: Mapping[str, TableValues] = field(default_factory=dict)
    rules: tuple[str, ...] = ()
    metrics: tuple[Metric, ...] = ()
    examples: tuple[Example, ...] = ()
    previous_sql: str = ""  # the answer that is being revised
    is_own_sql: bool = False  # a person's file is being repaired, so it is shown as written
    background: str = ""  # where that SQL came from
    dialect_notes: str = ""
    observations: tuple[str, ...] = ()  # probes, each with its masked result
    omitted: int = 0
    shows_values: bool = True
    # The rest is for the user, not the model.
    nearest: tuple[str, ...] = ()
    unbuilt: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def showing(self, tables: Iterable[Table]) -> "Briefing":
        return replace(self, tables=among_themselves(list(tables)))
