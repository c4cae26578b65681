"""One query's way from a dialect to another, and what was noticed on it."""

from dataclasses import dataclass, field

from msgspec import Struct
from sqlglot import exp

from ssev_dbt.sql.dialects import engine

ONE_INTEGER_TYPE = ("snowflake", "bigquery")
TSQL = ("tsql", "fabric")
WHOLE_AVERAGE = (*TSQL, "redshift")
_EXCERPT = 60


class Difference(Struct, frozen=True):
    construct: str  # such as "integer division"
    sql: str  # the first place where it stands
    detail: str
    mended: bool  # the port keeps the meaning; otherwise a person should look
    unported: bool = False  # the port lacks it, and so must not be used

    def __str__(self) -> str:
        return f"{self.construct}{f', as in `{self.sql}`' if self.sql else ''}: {self.detail}"


@dataclass
class Transpilation:
    source: str
    target: str
    found: dict[tuple[str, str], Difference] = field(default_factory=dict)

    def leaves(self, *dialects: str) -> bool:
        """Whether the source has a trait of these dialects that the target lacks."""
        return self.source in dialects and self.target not in dialects

    def enters(self, *dialects: str) -> bool:
        return self.target in dialects and self.source not in dialects

    def mended(self, construct: str, node: exp.Expr, detail: str) -> None:
        self._note(construct, node, detail, mended=True)

    def doubt(self, construct: str, node: exp.Expr | None, detail: str) -> None:
        self._note(construct, node, detail, mended=False)

    def unported(self, construct: str, node: exp.Expr | None, detail: str) -> None:
        self._note(construct, node, detail, mended=False, unported=True)

    def _note(self, construct: str, node: exp.Expr | None, detail: str, **outcome: bool) -> None:
        if (construct, detail) not in self.found:
            writer = engine(self.source).generator(comments=False)
            sql = writer.generate(node).strip() if node else ""
            sql = sql if len(sql) <= _EXCERPT else f"{sql[: _EXCERPT - 3]}..."
            self.found[construct, detail] = Difference(construct, sql, detail, **outcome)


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    """A function that is written as it is named here."""
    return exp.Anonymous(this=name, expressions=list(arguments))


def is_whole(node: exp.Expr) -> bool:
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
