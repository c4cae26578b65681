"""The query that computes a fingerprint in the warehouse. `fingerprint` explains the sums."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.compare import NOISE_AT_ZERO
from ssev_dbt.warehouse.fingerprint import (
    LEVEL_UNIT,
    LEVEL_ZERO,
    MAX_EXACT_FLOAT,
    MAX_ROUNDING_NOISE,
    PHASES,
    ROUNDING_NOISE,
    Fingerprint,
    FingerprintPlan,
    Sums,
    frequency,
)

_PRIME = 1_000_000_007  # hashes are cut to this, so that billions of them fit a 64-bit sum


class ValueKind(Enum):
    """Column types that are hashed alike. Each value matches the names that drivers give them."""

    BOOLEAN = r"bool(ean)?"
    INTEGER = r"u?(tiny|small|big|huge)?int(eger|\d+)?"
    DECIMAL = r"(decimal|(big)?numeric|number|fixed)(\(.*\))?"
    FLOAT = r"float(64)?|double|real"
    FLOAT4 = r"float4|float32"
    INTERVAL = r"interval"
    NANOSECONDS = r"timestamp_ns"  # hashed as its own text, as a cast would drop digits
    TIMESTAMP_TZ = r"timestamp with time zone"
    TIMESTAMP = r"date(time)?(32|64)?|timestamp[\w ]*"
    NESTED = r"json|record|struct|array|variant|object|map|bytes|geography|row|tuple|super"
    VARBINARY = r"varbinary"
    OTHER = r"(?s).*"

    @classmethod
    def of(cls, type_name: str) -> "ValueKind":
        return next(kind for kind in cls if re.fullmatch(kind.value, type_name, re.I))


_WHOLE_NUMBERS = (ValueKind.BOOLEAN, ValueKind.INTEGER)
_NUMBERS = (*_WHOLE_NUMBERS, ValueKind.DECIMAL, ValueKind.FLOAT, ValueKind.FLOAT4)


def with_column_aliases(sql: str, names: Sequence[str]) -> str:
    return f"({sql}\n) as answer({', '.join(names)})"


@dataclass(frozen=True)
class FingerprintSyntax:
    """How one engine writes each part of the query. `{}` is the operand."""

    hash: str  # text to a 64-bit integer
    finite: str
    exact: str  # a number to a decimal with four places
    float: str = "double"
    integer: str = "integer"
    text: str = "varchar"
    timestamp: str = "cast({} as timestamp)"
    json: str = "cast({} as varchar)"
    rtrim: str = "rtrim({}, {})"  # a text, and the characters to take off its end
    barrier: str = ""  # keeps a subquery's expressions from being computed once for each use
    keeps_order: bool = False  # whether a subquery's rows keep their ORDER BY
    # The query as a subquery with new column names, as its own may be missing or repeated.
    renamed: Callable[[str, Sequence[str]], str] = with_column_aliases


def fingerprint_sql(
    sql: str, kinds: Sequence[ValueKind], plan: FingerprintPlan, syntax: FingerprintSyntax
) -> str:
    names = [f"c{position}" for position in range(len(kinds))]
    source = syntax.renamed(sql, names)
    floats = "".join(
        f", cast({_number(name, kind, syntax)} as {syntax.float}) as {name}_float"
        for name, kind in zip(names, kinds, strict=True)
        if kind in _NUMBERS
    )
    cells, sums = [], []
    parts, angles = ["''"], []
    if plan.numbered:
        cells.append("row_number() over () as place")
        parts.append(f"cast(place as {syntax.text})")
    for place, position in enumerate(plan.positions):
        text, level, is_inexact = _cell(names[position], kinds[position], syntax)
        # Marking the text itself as not NULL would copy it, and it may be large.
        hashed = f"case when {names[position]} is not null then {syntax.hash.format(text)} end"
        cells.append(f"coalesce({hashed}, 1) as h{place}")
        cells += [f"{level} as l{place}", f"{is_inexact} as u{place}"]
        wave = f"sum(sin({frequency(0)}e0 * l{place}))"
        sums += [f"sum(mod(h{place}, {_PRIME}))", wave, f"max(u{place})"]
        part = f"cast(h{place} as {syntax.text})"
        if position in plan.inexact:
            part = f"case when l{place} is null then {part} else '' end"
            angles.append(f"{frequency(place)}e0 * coalesce(l{place}, 0)")
        parts.append(part)
    angle = " + ".join([f"mod(row_hash, {PHASES})", *angles]) if angles else "0"
    row_hash = syntax.hash.format(" || ',' || ".join(parts))
    return (
        f"select count(*), sum(mod(row_hash, {_PRIME})), "
        f"sum(cos({angle})), sum(sin({angle})), {', '.join(sums)}\n"
        f"from (select *, {row_hash} as row_hash\n"
        f"from (select {', '.join(cells)}\n"
        f"from (select *{floats} from {source}{syntax.barrier}) as typed"
        f"{syntax.barrier}) as cells{syntax.barrier}) as hashed"
    )


def read_fingerprint(row: Row) -> Fingerprint:
    count, hashes, cosines, sines, *rest = (value or 0 for value in row)
    columns = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    return Fingerprint(
        int(count),
        Sums(int(hashes), complex(cosines, sines)),
        tuple(Sums(int(it), complex(wave), not is_inexact) for it, wave, is_inexact in columns),
    )


def _cell(name: str, kind: ValueKind, syntax: FingerprintSyntax) -> tuple[str, str, str]:
    """SQL for a cell's text, its level for the wave, and 1 if its number is inexact."""

    def as_text(value: str) -> str:
        return f"cast({value} as {syntax.text})"

    if kind not in _NUMBERS:
        timestamp = syntax.timestamp.format(name)
        months = f"12 * extract(year from {name}) + extract(month from {name})"
        seconds = f"extract(epoch from {name})"
        texts = {
            ValueKind.TIMESTAMP: as_text(timestamp),
            # When clocks go back, two instants read the same.
            ValueKind.TIMESTAMP_TZ: f"{as_text(timestamp)} || "
            f"case when cast({timestamp} as timestamptz) = {name} then '' else ' earlier' end",
            # 24 hours is a day, but 30 days is not a month.
            ValueKind.INTERVAL: f"{as_text(months)} || ' ' || {as_text(seconds)}",
            ValueKind.NESTED: syntax.json.format(name),
            ValueKind.VARBINARY: f"to_hex({name})",
        }
        return texts.get(kind, as_text(name)), f"cast(null as {syntax.float})", "0"
    value = f"{name}_float"
    level = f"sign({value}) * (ln({LEVEL_UNIT}e0 + abs({value})) + {-LEVEL_ZERO}e0)"
    # A number too large for the decimal type keeps its own text.
    exact = syntax.exact.format(_number(name, kind, syntax))
    text = f"coalesce({as_text(exact)}, {as_text(name)})"
    if kind in _WHOLE_NUMBERS:
        return text, level, "0"
    # Postgres fails on a product that is too large or too small for a float.
    size = f"greatest(abs({value}), {NOISE_AT_ZERO / ROUNDING_NOISE})"
    noise = f"least({size} * {ROUNDING_NOISE}, {MAX_ROUNDING_NOISE})"
    large = 0 if kind is ValueKind.DECIMAL else 1  # a float can't hold a large ID exactly
    finite = syntax.finite.format(value)
    return (
        f"case when {finite} then {text} else replace({as_text(value)}, '-nan', 'nan') end",
        f"case when {finite} then {level} end",
        f"case when not ({finite}) then 0 when abs({value}) >= {MAX_EXACT_FLOAT} then {large} "
        f"when abs({value} - round({value} * 10000) / 10000) > {noise} then 1 else 0 end",
    )


def _number(name: str, kind: ValueKind, syntax: FingerprintSyntax) -> str:
    if kind is ValueKind.FLOAT4:  # by its digits: 19.99, and not 19.989999771118164
        return f"cast(cast({name} as {syntax.text}) as {syntax.float})"
    return f"cast({name} as {syntax.integer})" if kind is ValueKind.BOOLEAN else name
