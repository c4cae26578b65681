"""A model that is ready to be written: its text, its columns, and tests that are true of it."""

from dataclasses import dataclass

from ssev_dbt.core.catalog import Column, ForeignKey, Table
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.scaffold.infer_tests import Total
from ssev_dbt.scaffold.upstream import Origin


@dataclass(frozen=True)
class ModelColumn:
    column: Column  # its `not_null` and `accepted_values` are tests to write
    parent: Origin | None = None
    total: Total | None = None


@dataclass(frozen=True)
class Model:
    candidate: Candidate  # of the text that is written
    text: str
    columns: tuple[ModelColumn, ...] = ()
    grain: tuple[str, ...] = ()
    joined_grain: str = ""  # one expression for a grain of several columns
    never_empty: bool = False

    def as_table(self, name: str, package: str) -> Table:
        """What the catalog will hold. With no relation yet, queries that read it inline it."""
        assert self.candidate.query
        return Table(
            id=f"model.{package}.{name}",
            name=name,
            refs=(("ref", name),),
            columns=tuple(each.column for each in self.columns),
            unique_keys=(self.grain,) if self.grain else (),
            foreign_keys=tuple(
                ForeignKey((each.column.name,), each.parent[0].id, (each.parent[1].name,))
                for each in self.columns
                if each.parent
            ),
            package=package,
            parents=tuple(table.id for table in self.candidate.query.tables),
            code=self.text,
        )
