"""The conditions that queries are held to: those in ssev.yml, and those that a model wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from textwrap import shorten

from msgspec import Struct
from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import (
    ExcludedTable,
    QueryError,
    Refused,
    UsageError,
    did_you_mean,
    nearest,
)
from ssev_dbt.core.settings import Condition, Settings
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import validate
from ssev_dbt.sql.query import Query

ROW = "counted_row"  # the table's alias, which no subquery of a condition will use
_CACHE_NAME = "conditions"
_QUOTED_CHARS = 80


class Derived(Struct, frozen=True):
    """What a language model made of one rule."""

    conditions: tuple[Condition, ...] = ()
    complete: bool = False  # the conditions say all that the rule does


@dataclass
class ProjectRules:
    """What one command holds queries to. It starts with the team's own conditions alone."""

    settings: Settings
    guard: Guard
    cache: Cache = field(default_factory=lambda: Cache(None))
    derived: dict[str, Derived] = field(default_factory=dict)  # by rule
    answering: bool = False  # a question is being answered, so what it names is checked too

    @property
    def texts(self) -> list[str]:
        """Every rule, then every term."""
        terms = (f"{term}: {meaning}" for term, meaning in self.settings.terms.items())
        return list(dict.fromkeys((*self.settings.rules, *terms)))

    @property
    def written(self) -> list[Condition]:
        texts = set(self.texts)  # an option may have replaced the rules of ssev.yml
        return [condition for condition in self.settings.conditions if condition.rule in texts]

    @property
    def conditions(self) -> list[Condition]:
        return [*self.written, *(c for one in self.derived.values() for c in one.conditions)]

    @property
    def new(self) -> list[str]:
        """The rules for which nobody has tried to write a condition."""
        known = {condition.rule for condition in self.written} | self.derived.keys()
        return [rule for rule in self.texts if rule not in known]

    def is_covered(self, rule: str) -> bool:
        """Whether a query that meets the rule's conditions follows all of it."""
        if rule in self.derived:
            return self.derived[rule].complete
        return any(condition.rule == rule for condition in self.written)

    def start_answering(self) -> None:
        if not self.answering:
            self._add_cached()
        self.answering = True

    @contextmanager
    def deriving(self) -> Iterator[None]:
        """Held while a model is asked, so that questions asked at once share its reply."""
        with self.cache.lock(_CACHE_NAME):
            self._add_cached()
            yield

    def _add_cached(self) -> None:
        """A condition that no longer fits the project counts as new again."""
        if new := self.new:
            stored = self._stored()
            self.derived = self.derived | {
                rule: stored[rule]
                for rule in new
                if rule in stored and not any(map(self._problem, stored[rule].conditions))
            }

    def remember(self, derived: dict[str, Derived]) -> None:
        self.derived = self.derived | derived
        self.cache.put(_CACHE_NAME, self._stamp, self._stored() | derived)

    def reject_mistakes(self) -> None:
        """A condition that can't run would leave its rule unenforced."""
        for condition in self.written:
            if error := self._problem(condition):
                message = f"The condition of {quoted(condition.rule)} in ssev.yml is wrong."
                raise UsageError(f"{message} {error.message}", error.hint or "Correct `where`.")

    def _problem(self, condition: Condition) -> QueryError | None:
        try:
            table = table_named(self.guard.catalog, condition.table)
            if all(out.table.id != table.id for out in self.guard.catalog.left_out):
                rows_that_count(self.guard, table, condition.where)
        except ExcludedTable:  # a subquery reads what this command may not; the check says so
            return None
        except QueryError as error:
            return error
        return None

    def _stored(self) -> dict[str, Derived]:
        return self.cache.get(_CACHE_NAME, self._stamp, dict[str, Derived]) or {}

    @property
    def _stamp(self) -> str:
        return digest(
            self.guard.catalog.dialect, [model.name for model in self.settings.models][:1]
        )


def table_named(catalog: Catalog, name: str) -> Table:
    """By its short name, its name in `ref()`, or `source.table`. Raises Refused."""
    tables = catalog.by_id.values()
    wanted = name.strip().lower()
    by_name = (table for table in tables if table.name.lower() == wanted)
    by_ref = (t for t in tables if any(".".join(ref[1:]).lower() == wanted for ref in t.refs))
    if table := next(by_name, None) or next(by_ref, None):
        return table
    near = nearest(name, [table.name for table in tables], 1)
    raise Refused(f"The project has no table {name}.", did_you_mean(near, "Correct `table`."))


def rows_that_count(guard: Guard, table: Table, where: str) -> Query:
    """The table's rows that meet a condition. Raises QueryError unless it is just a condition."""
    name = quote_short(table.name, guard.catalog.dialect)
    query = guard.admit(f"select 1 as counted from {name} as {ROW} where (\n{where}\n)")
    clauses = {clause for clause, value in query.tree.args.items() if value}
    if clauses != {"expressions", "from_", "where"} or not isinstance(
        test := query.tree.args["where"].this, exp.Paren
    ):
        raise Refused("It is more than one condition.", "Write what would follow WHERE.")
    if not any(find_all_in_scope(test, exp.Column)) and not test.find(exp.Exists):
        raise Refused(f"It reads no column of {table.name}.", "Write what would follow WHERE.")
    if any(find_all_in_scope(test, exp.AggFunc, exp.Window)):
        raise Refused("It aggregates rows.", "Put the aggregate in a subquery.")
    validate(query)
    return query


def quoted(rule: str) -> str:
    return f'"{shorten(rule, _QUOTED_CHARS, placeholder="...")}"'
