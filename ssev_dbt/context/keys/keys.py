"""What is known of the keys and joins of a prompt's tables, and how the prompt says it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ssev_dbt.context.ddl import qualified_name, real_names
from ssev_dbt.context.keys.candidates import End
from ssev_dbt.core.catalog import Catalog, ForeignKey, Table


@dataclass(frozen=True)
class KnownJoin:
    end: End
    owner: End
    confirmed: bool  # by a test or by the data
    end_is_unique: bool | None = None  # None where that is not known
    owner_is_unique: bool | None = None
    all_match: bool = False  # the owner has every value of the end
    end_has_unmatched: bool = False
    owner_has_unmatched: bool = False


@dataclass(frozen=True)
class Keys:
    unique: tuple[End, ...] = ()  # no row repeats or lacks one
    repeated: tuple[End, ...] = ()  # they look like keys, and are not
    joins: tuple[KnownJoin, ...] = ()
    unchecked: tuple[str, ...] = ()  # names of the tables that the warehouse could not count

    @property
    def notes(self) -> tuple[str, ...]:
        """For the user."""
        names = ", ".join(self.unchecked)
        return (
            (f"Some keys and joins of {names} could not be checked on the data.",) if names else ()
        )

    def applied_to(self, tables: Sequence[Table]) -> list[Table]:
        """The tables with the keys that the data confirmed, and without those that it refuted."""
        references = [j for j in self._among(tables) if j.all_match and j.owner_is_unique]
        applied = []
        for table in tables:
            unique = [key for key in table.unique_keys if (table.id, key) not in self.repeated]
            unique += [key.columns for key in self.unique if key.table == table.id]
            foreign = [
                ForeignKey(j.end.columns, *j.owner) for j in references if j.end.table == table.id
            ]
            applied.append(
                replace(
                    table,
                    unique_keys=tuple(dict.fromkeys(unique)),
                    foreign_keys=tuple(dict.fromkeys((*table.foreign_keys, *foreign))),
                )
            )
        return applied

    def with_join_columns(self, tables: Sequence[Table], catalog: Catalog) -> list[Table]:
        """Tables that were cut down to some columns, with those back that join them."""
        ids = {table.id for table in tables}
        joins = [join for join in self.joins if {join.end.table, join.owner.table} <= ids]
        whole = []
        for table in tables:
            ends = (end for j in joins for end in (j.end, j.owner) if end.table == table.id)
            lacking = {name for end in ends for name in end.columns if not table.column(name)}
            added = (c for c in catalog.by_id.get(table.id, table).columns if c.name in lacking)
            whole.append(replace(table, columns=(*added, *table.columns)) if lacking else table)
        return whole

    def noted(self, table: Table, notes: Mapping[str, str]) -> dict[str, str]:
        """The notes on the table's columns, with what only the data says of its seeming keys."""
        noted = dict(notes)
        for keys, fact in (
            (self.repeated, "not unique"),
            (self.unique, "unique today, but untested"),
        ):
            for name in {k.columns[0] for k in keys if k.table == table.id and len(k.columns) == 1}:
                noted[name] = "; ".join(filter(None, (fact, notes.get(name))))
        return noted

    def join_lines(self, tables: Sequence[Table], dialect: str) -> list[str]:
        by_id = {table.id: table for table in tables}
        lines = []
        for join in self._among(tables):
            table, owner = by_id[join.end.table], by_id[join.owner.table]
            condition = " and ".join(
                f"{qualified_name(table, ours, dialect)} = {qualified_name(owner, theirs, dialect)}"
                for ours, theirs in zip(join.end.columns, join.owner.columns, strict=True)
            )
            lines.append(f"{condition}: {_facts(join)}")
        return lines

    def _among(self, tables: Sequence[Table]) -> list[KnownJoin]:
        by_id = {table.id: table for table in tables}
        return [
            join
            for join in self.joins
            if all(
                end.table in by_id and real_names(end.columns, by_id[end.table])
                for end in (join.end, join.owner)
            )
        ]


def _facts(join: KnownJoin) -> str:
    if not join.confirmed:
        return "suggested by the project, not checked"
    left = "one" if join.end_is_unique else "many"
    if join.owner_is_unique is None:
        return "the right side may repeat"
    facts = [f"{left} to {'one' if join.owner_is_unique else 'many'}"]
    if join.end_has_unmatched:
        facts.append("some left rows have no match")
    if join.owner_has_unmatched:
        facts.append("some right rows have no match")
    return "; ".join(facts)
