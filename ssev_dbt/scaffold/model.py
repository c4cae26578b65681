"""A model that is ready to be written: its text, its columns, and tests that are true of it."""

from dataclasses import dataclass
from typing import Any

from ssev_dbt.core.catalog import Column, ForeignKey, Table
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.data_tests import Total
from ssev_dbt.scaffold.upstream import Origin
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.jinja import escape, write_call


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


Test = str | dict[str, Any]


class ModelYaml:
    def __init__(self, project: Project, model: Model) -> None:
        assert model.candidate.query
        self._model = model
        self._dialect = model.candidate.query.dialect
        self._version, self._packages = project.dbt_version, project.packages
        self._tests_key = "data_tests" if self._version >= (1, 8) else "tests"

    def properties(self) -> dict[str, Any]:
        columns = [self._column(column) for column in self._model.columns]
        return _given({self._tests_key: self._model_tests(), "columns": columns})

    def test_count(self) -> int:
        return len(self._model_tests()) + sum(len(self._tests(c)) for c in self._model.columns)

    def _model_tests(self) -> list[Test]:
        model, tests = self._model, list[Test]()
        columns = [quote(name, self._dialect) for name in model.grain]
        if model.never_empty and "ssev" in self._packages:
            tests.append("ssev.not_empty")
        if len(columns) < 2:
            return tests
        if "ssev" in self._packages:
            tests.append(self._test("ssev.grain", columns=columns))
        elif "dbt_utils" in self._packages:
            name = "dbt_utils.unique_combination_of_columns"
            tests.append(self._test(name, combination_of_columns=columns))
        elif model.joined_grain:
            tests.append(self._test("unique", column_name=model.joined_grain))
        return tests

    def _column(self, each: ModelColumn) -> dict[str, Any]:
        column = each.column
        paths = any(c.column.name == column.name.partition(".")[0] for c in self._model.columns)
        is_field = "." in column.name and paths
        spelled = column.name if is_field else quote(column.name, self._dialect)
        quoted = spelled.lower() != column.name.lower()
        mark = {"meta": {"pii": True}} if column.personal else {}
        return _given(
            {
                "name": escape(column.name if quoted else spelled),
                "quote": quoted,
                "description": escape(column.description),
                "data_type": escape(column.type) if kind_of(column.type) == "nested" else "",
                **({"config": mark} if self._version >= (1, 10) else mark),
                self._tests_key: self._tests(each),
            }
        )

    def _tests(self, each: ModelColumn) -> list[Test]:
        column, tests = each.column, list[Test]()
        if self._model.grain == (column.name,):
            tests.append("unique")
        if column.not_null:
            tests.append("not_null")
        if each.parent:
            field = quote(each.parent[1].name, self._dialect)
            tests.append(self._test("relationships", to=_call(each.parent[0]), field=field))
        if column.accepted_values:
            tests.append(self._test("accepted_values", values=list(column.accepted_values)))
        if (total := each.total) and "ssev" in self._packages:
            arguments = {"expression": total.expression, "filter": total.filter}
            tests.append(
                self._test("ssev.totals_reconcile", parent=_call(total.parent), **arguments)
            )
        return tests

    def _test(self, name: str, **arguments: Any) -> Test:
        given = _given(arguments)
        return {name: {"arguments": given} if self._version >= (1, 10, 8) else given}


def _call(table: Table) -> str:
    return write_call(table.refs[0]).strip("{} ")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
