"""A model that is ready to be written, and the YAML for its columns and tests."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ssev_dbt.core.catalog import Column, ForeignKey, Table
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.project.project import Project
from ssev_dbt.scaffold.data_tests import Total
from ssev_dbt.scaffold.upstream import Origin
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.jinja import can_inline, escape, write_call

Test = str | dict[str, Any]


@dataclass(frozen=True)
class ModelColumn:
    column: Column  # its `not_null` and `accepted_values` are tests to write
    parent: Origin | None = None  # the key that its `relationships` test names
    total: Total | None = None
    doc_reference: str = ""  # its description as upstream writes it, with doc()


@dataclass(frozen=True)
class Model:
    candidate: Candidate  # of the text that is written
    text: str
    columns: tuple[ModelColumn, ...] = ()
    grain: tuple[str, ...] = ()
    joined_grain: str = ""  # one expression for a grain of several columns
    never_empty: bool = False
    is_incremental: bool = False
    notes: tuple[str, ...] = ()  # what was proved of it
    new_macros: dict[Path, str] = field(default_factory=dict)  # files that its text needs

    def as_table(self, name: str, package: str) -> Table:
        """The model as a catalog table. It has no relation, so queries that read it inline it."""
        assert self.candidate.query
        return Table(
            id=f"model.{package}.{name}",
            name=name,
            refs=(("ref", name),),
            columns=tuple(model_column.column for model_column in self.columns),
            unique_keys=(self.grain,) if self.grain else (),
            foreign_keys=tuple(
                ForeignKey(
                    (model_column.column.name,),
                    model_column.parent[0].id,
                    (model_column.parent[1].name,),
                )
                for model_column in self.columns
                if model_column.parent
            ),
            package=package,
            parents=tuple(table.id for table in self.candidate.query.tables),
            code=self.text if can_inline(self.text) else self.candidate.query.dbt_sql,
        )


class ModelYaml:
    """Writes the tests in the form that the project's dbt version and packages take."""

    def __init__(self, project: Project, model: Model, shared_file: str = "") -> None:
        """`shared_file` is the text of the YAML file that the entry joins."""
        assert model.candidate.query
        self._model = model
        self._dialect = model.candidate.query.dialect
        self._version, self._packages = project.dbt_version, project.packages
        keeps_old_key = " tests:" in shared_file and " data_tests:" not in shared_file
        self._tests_key = "tests" if self._version < (1, 8) or keeps_old_key else "data_tests"

    def properties(self) -> dict[str, Any]:
        columns = [self._column(column) for column in self._model.columns]
        return _without_empty({self._tests_key: self._model_tests(), "columns": columns})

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

    def _column(self, model_column: ModelColumn) -> dict[str, Any]:
        column = model_column.column
        has_root = any(c.column.name == column.name.partition(".")[0] for c in self._model.columns)
        is_field = "." in column.name and has_root
        spelled = column.name if is_field else quote(column.name, self._dialect)
        quoted = spelled.lower() != column.name.lower()
        meta = {"meta": {"pii": True}} if column.personal else {}
        return _without_empty(
            {
                "name": escape(column.name if quoted else spelled),
                "quote": quoted,
                "description": model_column.doc_reference or escape(column.description),
                "data_type": escape(column.type) if kind_of(column.type) == "nested" else "",
                **({"config": meta} if self._version >= (1, 10) else meta),
                self._tests_key: self._tests(model_column),
            }
        )

    def _tests(self, model_column: ModelColumn) -> list[Test]:
        column, tests = model_column.column, list[Test]()
        if self._model.grain == (column.name,):
            tests.append("unique")
        if column.not_null:
            tests.append("not_null")
        if model_column.parent:
            key = quote(model_column.parent[1].name, self._dialect)
            tests.append(
                self._test("relationships", to=_ref_call(model_column.parent[0]), field=key)
            )
        if column.accepted_values:
            tests.append(self._test("accepted_values", values=list(column.accepted_values)))
        if (total := model_column.total) and "ssev" in self._packages:
            arguments = {"expression": total.expression, "filter": total.filter}
            tests.append(
                self._test("ssev.totals_reconcile", parent=_ref_call(total.parent), **arguments)
            )
        return tests

    def _test(self, name: str, **arguments: Any) -> Test:
        given = _without_empty(arguments)
        return {name: {"arguments": given} if self._version >= (1, 10, 8) else given}


def _ref_call(table: Table) -> str:
    return write_call(table.refs[0]).strip("{} ")


def _without_empty(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
