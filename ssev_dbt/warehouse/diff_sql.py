"""The queries that compare two versions of a result. Each returns a few rows, whatever its size.

Both versions run in one statement, so they read the same data at the same `current_timestamp`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ssev_dbt.core.result import Row
from ssev_dbt.core.wording import is_number
from ssev_dbt.sql.dialects import literal, quote, traits
from ssev_dbt.warehouse.compare import MAX_NOISE
from ssev_dbt.warehouse.fingerprint_sql import FingerprintSyntax, ValueKind

# Hashes are cut to these, so that billions of them fit a 64-bit sum.
PRIME, OTHER_PRIME = 1_000_000_007, 998_244_353
FLOAT_NOISE = 1e-12  # relative; a sum of floats moves this much with the order of its rows
MAX_CATEGORIES = 50
_EXAMPLES = 3  # of each kind, at most
_FLOATS = (ValueKind.FLOAT, ValueKind.FLOAT4)
NUMBERS = (ValueKind.INTEGER, ValueKind.DECIMAL, *_FLOATS)


@dataclass(frozen=True)
class ResultColumn:
    name: str
    kind: ValueKind
    type: str


def result_columns(
    names: Sequence[str], kinds: Sequence[ValueKind], types: Sequence[str], rows: Sequence[Row]
) -> list[ResultColumn]:
    """`rows` show which columns hold numbers, where the driver does not say."""
    columns = []
    for place, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        type_name = types[place] if types else kind.name.lower()
        cells = [row[place] for row in rows if row[place] is not None]
        if cells and all(map(is_number, cells)):
            kind = ValueKind.FLOAT if float in map(type, cells) else ValueKind.DECIMAL
        columns.append(ResultColumn(name, kind, type_name))
    return columns


@dataclass(frozen=True)
class SharedColumn:
    old: ResultColumn
    new: ResultColumn

    @property
    def is_number(self) -> bool:
        return self.old.kind in NUMBERS and self.new.kind in NUMBERS

    @property
    def is_float(self) -> bool:
        return self.is_number and (self.old.kind in _FLOATS or self.new.kind in _FLOATS)


@dataclass(frozen=True)
class DiffSql:
    """Columns are given by their place in `columns`. `side` is 0 for old rows, and 1 for new."""

    old: str
    new: str
    columns: Sequence[SharedColumn]
    dialect: str
    syntax: FingerprintSyntax | None  # None: the engine has no hash, so text stands in for one

    def summary(self, key: Sequence[int], compared: Sequence[int]) -> str:
        """For each side: its rows, two sums of row hashes, then four figures for each column."""
        hashes = {"r": self._digest(compared)}
        figures = ["count(*)", self._hash_sum("r"), self._hash_sum("r", OTHER_PRIME)]
        for place, column in enumerate(self.columns):
            # With the key in it, the hash also shows values that only swapped rows.
            hashes[f"h{place}"] = self._digest([*key, place])
            smallest = "0"
            if self.syntax and column.new.kind is ValueKind.OTHER:
                smallest = f"min(abs(mod({self._digest([place])}, {PRIME})))"
                smallest = f"cast({smallest} as {self.syntax.float})"
            figures += [f"count(c{place})", self._total(place), self._hash_sum(f"h{place}")]
            figures.append(smallest)
        return f"select side, {', '.join(figures)}\nfrom {self._rows(hashes)}\ngroup by side"

    def differing_buckets(self, key: Sequence[int], differing: Sequence[int], count: int) -> str:
        """Of `count` buckets that the key's hash sorts rows into, those that hold a change."""
        hashes = {"k": self._digest(key), "r": self._digest([*key, *differing])}
        sums = ["1", *(f"cast(mod(r, {prime}) as bigint)" for prime in (PRIME, OTHER_PRIME))]
        differs = " or ".join(f"sum((2 * side - 1) * {it}) <> 0" for it in sums)
        return f"select mod(k, {count}) from {self._rows(hashes)}\ngroup by 1 having {differs}"

    def matches(
        self,
        key: Sequence[int],
        differing: Sequence[int],
        may_repeat: bool,
        buckets: tuple[int, Sequence[int]] | None = None,  # their count, and those to read
    ) -> str:
        """Rows of: outcome, old rows, new rows, an example's digest, and changes by column.

        With `may_repeat`, equal rows cancel out first, and the rest are paired by `key`.
        """
        hashes = {"k": self._digest(key), "r": self._digest([*key, *differing])}
        hashes |= {f"h{place}": self._digest([place]) for place in differing}
        floats = [place for place in differing if self.columns[place].is_float]
        cells = [*(f"h{place}" for place in differing), *(f"c{place}" for place in floats)]
        rows, weight, example = self._rows(hashes), "1", "k"
        if buckets:
            within = f"mod(k, {buckets[0]}) in ({', '.join(map(str, buckets[1]))})"
            rows = f"(select * from {rows} where {within}) as hashed"
        paired = ["k"]
        if may_repeat:
            net = "sum(2 * hashed.side - 1)"
            kept = "".join(f", min({cell}) as {cell}" for cell in ["k", *cells])
            rows = (
                f"(select r, case when {net} > 0 then 1 else 0 end as side, abs({net}) as n{kept}\n"
                f"from {rows}\ngroup by r having {net} <> 0) as unmatched"
            )
            weight, example = "n", "case when n_old = 1 and n_new = 1 then k else one_row end"
            paired.append("min(r) as one_row")
        paired += [f"sum((1 - side) * {weight}) as n_old", f"sum(side * {weight}) as n_new"]
        for place in differing:
            differs = f"min(h{place}) <> max(h{place})"
            if place in floats:
                low, high = f"min(c{place})", f"max(c{place})"
                scaled = f"abs({high}) * {FLOAT_NOISE}"
                noise = (
                    f"case when abs({high}) < 1 then {FLOAT_NOISE} "
                    f"when {scaled} > {MAX_NOISE} then {MAX_NOISE} else {scaled} end"
                )
                differs += f" and not (count(c{place}) = 2 and {high} - {low} <= {noise})"
            paired.append(f"case when {differs} then 1 else 0 end as d{place}")
        flags = [f"d{place}" for place in differing]
        outcome = (
            "case when n_old = 1 and n_new = 1 then 'changed' "
            f"when n_old + n_new > 1 and 1 = {int(not may_repeat)} then 'repeated' "
            "when n_new > n_old then 'added' else 'removed' end"
        )
        spread = f"abs(mod({example}, {_EXAMPLES}))" if self.syntax else "0"
        return (
            f"select outcome, sum(n_old), sum(n_new), {self._text('min(example)')}"
            f"{''.join(f', sum({flag})' for flag in flags)}\n"
            f"from (select {outcome} as outcome, {example} as example, {spread} as spread, "
            f"{', '.join(['n_old', 'n_new', *flags])}\n"
            f"from (select {', '.join(paired)}\nfrom {rows}\ngroup by k) as paired\n"
            f"where n_old <> 1 or n_new <> 1 or {' + '.join(['0', *flags])} > 0) as outcomes\n"
            "group by outcome, spread"
        )

    def examples(
        self, key: Sequence[int], differing: Sequence[int], digests: Collection[str]
    ) -> str:
        """The rows that `matches` gave as examples: side, both digests, then every column."""
        hashes = {"k": self._digest(key), "r": self._digest([*key, *differing])}
        listed = ", ".join(
            str(int(digest)) if self.syntax else literal(digest, self.dialect) for digest in digests
        )
        cells = "".join(f", c{place}" for place in range(len(self.columns)))
        return (
            f"select side, {self._text('k')} as by_key, {self._text('r')} as by_row{cells}\n"
            f"from {self._rows(hashes)}\n"
            f"where k in ({listed}) or r in ({listed}) limit 200"
        )

    def categories(self, places: Sequence[int]) -> str:
        """Place, value, old rows and new rows, for the values of columns that have few."""
        numbers = " union all ".join(f"select {place} as place" for place in places)
        value = " ".join(f"when {place} then {self._text(f'c{place}')}" for place in places)
        return (
            "select place, category, n_old, n_new\n"
            "from (select place, category, sum(1 - side) as n_old, sum(side) as n_new, "
            "count(*) over (partition by place) as n_values\n"
            f"from (select side, place, case place {value} end as category\n"
            f"from {self._rows({})} cross join ({numbers}) as places) as cells\n"
            "group by place, category) as counted\n"
            f"where n_values <= {MAX_CATEGORIES} and n_old <> n_new and category is not null"
        )

    def _rows(self, hashes: dict[str, str]) -> str:
        sides = []
        for side, sql in enumerate((self.old, self.new)):
            cells = "".join(
                f", {self._cell(column, column.new if side else column.old)} as c{place}"
                for place, column in enumerate(self.columns)
            )
            sides.append(f"select {side} as side{cells} from (\n{sql}\n) as version_{side}")
        computed = "".join(f", {sql} as {name}" for name, sql in hashes.items())
        barrier = self.syntax.barrier if self.syntax else ""
        return (
            f"(select versions.*{computed} from ({sides[0]}\nunion all\n{sides[1]}) as versions"
            f"{barrier}) as hashed"
        )

    def _cell(self, shared: SharedColumn, own: ResultColumn) -> str:
        """The column in a type that both sides share."""
        name = quote(own.name, self.dialect)
        if self.syntax is None:
            return name
        if own.kind is ValueKind.NESTED:
            return self.syntax.json.format(name)
        if own.kind is ValueKind.VARBINARY:
            return f"to_hex({name})"
        if shared.is_float:
            digits = self._text(name) if own.kind is ValueKind.FLOAT4 else name
            return f"cast({digits} as {self.syntax.float})"
        return name if shared.is_number or shared.old.type == shared.new.type else self._text(name)

    def _digest(self, places: Sequence[int]) -> str:
        if self.syntax and traits(self.dialect).hashes_any_values:
            return f"hash(hash({', '.join(f'c{place}' for place in places) or '0'}))"
        texts = [self._marked_text(place) for place in places]
        joined = " || ".join(texts) or "''"
        return self.syntax.hash.format(joined) if self.syntax else joined

    def _marked_text(self, place: int) -> str:
        """With its length, so that no two lists of values join into the same text."""
        column, text = self.columns[place], self._text(f"c{place}")
        if column.is_number and not column.is_float:
            # 1.5 and 1.50 are one value.
            rtrim = (self.syntax or FingerprintSyntax).rtrim.format
            trimmed = rtrim(rtrim(text, "'0'"), "'.'")
            text = f"case when {text} like '%.%' then {trimmed} else {text} end"
        elif self.syntax and column.old.kind is column.new.kind is ValueKind.BOOLEAN:
            text = self._text(f"cast(c{place} as {self.syntax.integer})")  # as Redshift needs
        return f"coalesce({self._text(f'length({text})')} || ':' || {text}, '-')"

    def _text(self, value: str) -> str:
        return f"cast({value} as {self.syntax.text if self.syntax else 'varchar'})"

    def _hash_sum(self, name: str, prime: int = PRIME) -> str:
        return f"sum(mod({name}, {prime}))" if self.syntax else "0"

    def _total(self, place: int) -> str:
        column = self.columns[place]
        if not column.is_number:
            return "0"
        # A sum of large IDs would overflow, except where integers widen.
        is_whole = column.old.kind is column.new.kind is ValueKind.INTEGER
        if is_whole and self.syntax and not traits(self.dialect).integer_sums_widen:
            return f"sum(cast(c{place} as {self.syntax.float}))"
        return f"sum(c{place})"
