"""The query that computes a fingerprint in the warehouse. `fingerprint` explains the sums."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ssev_dbt.core.result import Row
from ssev_dbt.warehouse.fingerprint import (
    LEVEL_UNIT,
    LEVEL_ZERO,
    MOST_TIDY_NOISE,
    PHASES,
    TIDY_FLOATS_END,
    TIDY_NOISE,
    Fingerprint,
    FingerprintPlan,
    Sums,
    frequency,
)
from ssev_dbt.warehouse.values import NOISE_AT_ZERO

_PRIME = 1_000_000_007  # hashes are cut to this, so that billions of them fit a 64-bit sum
_NUMBERS = ("boolean", "integer", "decimal", "float", "float4")
_KINDS = {
    "boolean": r"bool(ean)?",
    "integer": r"u?(tiny|small|big|huge)?int(eger|64)?",
    "decimal": r"(decimal|(big)?numeric|number|fixed)(\(.*\))?",
    "float": r"float(64)?|double|real",
    "float4": r"float4",
    "interval": r"interval",
    "nanoseconds": r"timestamp_ns",  # its own text is a moment's, with more digits
    "zoned": r"timestamp with time zone",
    "moment": r"date(time)?|timestamp[\w ]*",
    "json": r"json|record|struct|array|variant|object|map|bytes|geography",
}


@dataclass(frozen=True)
class Spelling:
    """How one engine writes each part. `{}` is the operand."""

    hash: str  # text to a 64-bit integer
    finite: str
    exact: str  # a number to a decimal with four places
    float: str = "double"
    text: str = "varchar"
    moment: str = "cast({} as timestamp)"
    json: str = "cast({} as varchar)"
    fence: str = ""  # keeps a subquery's expressions from being computed once for each use
    keeps_order: bool = False  # of a subquery's rows
    renames: bool = True  # allows `from (...) as t(a, b)`


def fingerprint_sql(
    sql: str, types: Sequence[str], plan: FingerprintPlan, spelling: Spelling
) -> str:
    # The query's own column names may be missing or repeated.
    names = [f"c{position}" for position in range(len(types))]
    if spelling.renames:
        source = f"({sql}\n) as answer({', '.join(names)})"
    else:
        header = ", ".join(f"null as {name}" for name in names)
        source = f"(select {header} from unnest([1]) where false union all ({sql}\n)) as answer"
    kinds = [_kind(type_name) for type_name in types]
    floats = "".join(
        f", cast({_number(name, kind, spelling)} as {spelling.float}) as {name}_float"
        for name, kind in zip(names, kinds, strict=True)
        if kind in _NUMBERS
    )
    cells, sums = [], []
    parts, angles = ["''"], []
    if plan.numbered:
        cells.append("row_number() over () as place")
        parts.append(f"cast(place as {spelling.text})")
    for place, position in enumerate(plan.positions):
        text, level, untidy = _cell(names[position], kinds[position], spelling)
        # Marking the text itself as not NULL would copy it, and it may be large.
        hashed = f"case when {names[position]} is not null then {spelling.hash.format(text)} end"
        cells.append(f"coalesce({hashed}, 1) as h{place}")
        cells += [f"{level} as l{place}", f"{untidy} as u{place}"]
        wave = f"sum(sin({frequency(0)}e0 * l{place}))"
        sums += [f"sum(mod(h{place}, {_PRIME}))", wave, f"max(u{place})"]
        part = f"cast(h{place} as {spelling.text})"
        if position in plan.loose:
            part = f"case when l{place} is null then {part} else '' end"
            angles.append(f"{frequency(place)}e0 * coalesce(l{place}, 0)")
        parts.append(part)
    angle = " + ".join([f"mod(row_hash, {PHASES})", *angles]) if angles else "0"
    row_hash = spelling.hash.format(" || ',' || ".join(parts))
    return (
        f"select count(*), sum(mod(row_hash, {_PRIME})), "
        f"sum(cos({angle})), sum(sin({angle})), {', '.join(sums)}\n"
        f"from (select *, {row_hash} as row_hash\n"
        f"from (select {', '.join(cells)}\n"
        f"from (select *{floats} from {source}{spelling.fence}) as typed"
        f"{spelling.fence}) as cells{spelling.fence}) as hashed"
    )


def read_fingerprint(row: Row) -> Fingerprint:
    count, hashes, cosines, sines, *rest = (value or 0 for value in row)
    columns = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    return Fingerprint(
        int(count),
        Sums(int(hashes), complex(cosines, sines)),
        tuple(Sums(int(it), complex(wave), not untidy) for it, wave, untidy in columns),
    )


def _kind(type_name: str) -> str:
    return next(
        (kind for kind, names in _KINDS.items() if re.fullmatch(names, type_name, re.I)), ""
    )


def _cell(name: str, kind: str, spelling: Spelling) -> tuple[str, str, str]:
    """SQL for a cell's text, its level on the wave's scale, and 1 if it is not tidy."""

    def as_text(value: str) -> str:
        return f"cast({value} as {spelling.text})"

    if kind not in _NUMBERS:
        moment = spelling.moment.format(name)
        months = f"12 * extract(year from {name}) + extract(month from {name})"
        texts = {
            "moment": as_text(moment),
            # When clocks go back, two instants read the same.
            "zoned": f"{as_text(moment)} || "
            f"case when cast({moment} as timestamptz) = {name} then '' else ' earlier' end",
            # 24 hours is a day, but 30 days is not a month.
            "interval": f"{as_text(months)} || ' ' || {as_text(f'extract(epoch from {name})')}",
            "json": spelling.json.format(name),
        }
        return texts.get(kind, as_text(name)), f"cast(null as {spelling.float})", "0"
    value = f"{name}_float"
    level = f"sign({value}) * (ln({LEVEL_UNIT}e0 + abs({value})) + {-LEVEL_ZERO}e0)"
    # A number too large for the decimal type keeps its own text.
    exact = spelling.exact.format(_number(name, kind, spelling))
    text = f"coalesce({as_text(exact)}, {as_text(name)})"
    if kind in ("boolean", "integer"):
        return text, level, "0"
    # Postgres fails on a product that is too large or too small for a float.
    size = f"greatest(abs({value}), {NOISE_AT_ZERO / TIDY_NOISE})"
    noise = f"least({size} * {TIDY_NOISE}, {MOST_TIDY_NOISE})"
    large = 0 if kind == "decimal" else 1  # a float would blur a large ID
    finite = spelling.finite.format(value)
    return (
        f"case when {finite} then {text} else replace({as_text(value)}, '-nan', 'nan') end",
        f"case when {finite} then {level} end",
        f"case when not ({finite}) then 0 when abs({value}) >= {TIDY_FLOATS_END} then {large} "
        f"when abs({value} - round({value} * 10000) / 10000) > {noise} then 1 else 0 end",
    )


def _number(name: str, kind: str, spelling: Spelling) -> str:
    if kind == "float4":  # by its digits: 19.99, and not 19.989999771118164
        return f"cast(cast({name} as {spelling.text}) as {spelling.float})"
    return f"cast({name} as integer)" if kind == "boolean" else name
