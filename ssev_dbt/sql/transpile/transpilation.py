"""The two dialects of a port, and the differences between them that the query runs into."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from msgspec import Struct
from sqlglot import exp

from ssev_dbt.sql.dialects import engine, traits
from ssev_dbt.sql.traits import Traits

TSQL = ("tsql", "fabric")
_EXCERPT = 60


class Difference(Struct, frozen=True):
    construct: str  # such as "integer division"
    sql: str  # where it first occurs
    detail: str
    mended: bool  # the port was rewritten to keep the meaning; if not, a person should look
    unported: bool = False  # the target has no equivalent, so the port must not be used

    def __str__(self) -> str:
        return f"{self.construct}{f', as in `{self.sql}`' if self.sql else ''}: {self.detail}"


@dataclass
class Transpilation:
    source: str
    target: str
    found: dict[tuple[str, str], Difference] = field(default_factory=dict)

    @cached_property
    def source_only(self) -> Traits:
        """Its flags are true where the source has a trait that the target lacks."""
        return _only_in(traits(self.source), traits(self.target))

    @cached_property
    def target_only(self) -> Traits:
        return _only_in(traits(self.target), traits(self.source))

    def comes_from(self, *dialects: str) -> bool:
        """Whether the source is one of these dialects, and the target is not."""
        return self.source in dialects and self.target not in dialects

    def goes_to(self, *dialects: str) -> bool:
        return self.target in dialects and self.source not in dialects

    def rewrote(self, construct: str, node: exp.Expr, detail: str) -> None:
        self._note(construct, node, detail, mended=True)

    def may_differ(self, construct: str, node: exp.Expr | None, detail: str) -> None:
        self._note(construct, node, detail, mended=False)

    def unsupported(self, construct: str, node: exp.Expr | None, detail: str) -> None:
        self._note(construct, node, detail, mended=False, unported=True)

    def _note(self, construct: str, node: exp.Expr | None, detail: str, **outcome: bool) -> None:
        if (construct, detail) not in self.found:
            writer = engine(self.source).generator(comments=False)
            sql = writer.generate(node).strip() if node else ""
            sql = sql if len(sql) <= _EXCERPT else f"{sql[: _EXCERPT - 3]}..."
            self.found[construct, detail] = Difference(construct, sql, detail, **outcome)


def _only_in(first: Traits, second: Traits) -> Traits:
    shared: dict[str, Any] = {name: False for name, value in vars(second).items() if value is True}
    return replace(first, **shared)


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    """A function call that sqlglot writes as it is, in every dialect."""
    return exp.Anonymous(this=name, expressions=list(arguments))


def is_integer(node: exp.Expr) -> bool:
    return node.is_type(*exp.DataType.INTEGER_TYPES)


def is_float(node: exp.Expr) -> bool:
    return node.is_type("double", "float")


def is_fraction(node: exp.Expr) -> bool:
    return node.is_type(*exp.DataType.REAL_TYPES)


def is_text(node: exp.Expr) -> bool:
    return node.is_string or node.is_type(*exp.DataType.TEXT_TYPES)


def is_time(node: exp.Expr) -> bool:
    return node.is_type(*exp.DataType.TEMPORAL_TYPES)


def is_untyped(node: exp.Expr) -> bool:
    return node.type is None or node.is_type("unknown")
