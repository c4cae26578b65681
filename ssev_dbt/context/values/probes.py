"""The SQL that reads a table's values, in any dialect. It still has to pass the guard."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import islice

import sqlglot
from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.dialects import literal, quote, quote_short, traits

# A word to look for: for each of its positions, a character class, the plain letter first.
Spelling = Sequence[str]

# Enough of a long value to judge its shape; it is too long to show anyway.
READ_LENGTH = 400
_LOW_PLACEHOLDERS, _HIGH_PLACEHOLDERS = (-1, -9, -99, -999, -9999), (99, 999, 9999, 99999, 999999)
_ACCENTS = "\u0300-\u036f"  # as characters of their own, each after its letter


class ValueProbes:
    def __init__(self, table: Table, dialect: str) -> None:
        self.table = table
        self.dialect = dialect
        self._traits = traits(dialect)
        # The most rows that a probe reads: about a second's work.
        self.scan_rows = 2_000_000 if self._traits.is_column_store else 200_000
        self._name = quote_short(table.name, dialect)
        self._text = exp.DataType.build("text").sql(dialect)

    def sample(self, columns: Sequence[str], rows: int) -> str:
        names = ", ".join(map(self._column, columns))
        return self._portable(f"select {names} from {self._name} limit {rows}")

    def commonest(self, columns: Sequence[str], limit: int) -> str:
        """Rows of (column's position, value, its count, the column's count of distinct values)."""
        return self._union(_commonest_branches(len(columns), limit), columns, self.scan_rows)

    def overview(
        self,
        columns: Sequence[str],
        limit: int,
        dates: Sequence[str],
        counted: Sequence[str] = (),
        numbers: Sequence[str] = (),
    ) -> str:
        """`commonest`, and from the same scan one more row, at position -1.

        That row has the count of rows scanned, then each date's least and greatest value, how
        many values each of `counted` has, and the placeholder, if any, of each of `numbers`.
        """
        first, others = len(columns), (*dates, *counted, *numbers)
        scan = self._scan([*self._texts(columns), *map(self._column, others)], self.scan_rows)
        total = (
            f"select -1 as place, cast(null as {self._text}) as found, count(*) as times,"
            " 0 as kinds from part_read"
        )
        union = _union_all([total, *_commonest_branches(first, limit)])
        names = (f"c{n}" for n in range(first, first + len(others)))
        totals = [f"{end}({name})" for name in islice(names, len(dates)) for end in ("min", "max")]
        totals += [
            f"count(case when {n} is not null then 1 end)" for n in islice(names, len(counted))
        ]
        totals += map(_placeholder, names)
        ends = "".join(f", {sql} as total{n}" for n, sql in enumerate(totals))
        ranges = f" left join (select -1 as place{ends} from part_read) as ends"
        return self._portable(
            f"with part_read as ({scan}) select together.*"
            + "".join(f", ends.total{n}" for n in range(len(totals)))
            + f" from ({union}) as together"
            + (f"{ranges} on ends.place = together.place" if totals else "")
        )

    def containing(self, columns: Sequence[str], words: Sequence[Spelling], limit: int) -> str:
        """Rows of (column's position, value, characters that none of the words explains)."""
        branches = []
        for n in range(len(columns)):
            text = f"c{n}"
            explained = " - ".join(
                f"case when {self._contains_any(text, [word])} then {len(word)} else 0 end"
                for word in words
            )
            branches.append(
                f"select {n} as place, c{n} as found,"
                f" length({text}) - {explained} as unexplained"
                f" from part_read where {self._contains_any(text, words)}"
                f" group by c{n} order by unexplained, found limit {limit}"
            )
        # The fewer the columns, the deeper we can look in the same time.
        depth = max(1, min(5, 10 // len(columns)))
        return self._union(branches, columns, self.scan_rows * depth)

    def exists(self, column: str, value: str) -> str:
        """The whole table, compared as the user's own filter would be."""
        test = f"{self._column(column)} = {literal(value, self.dialect)}"
        return self._portable(f"select 1 as found from {self._name} where {test} limit 1")

    def scan(self, columns: Sequence[str], rows: int) -> str:
        """A subquery of the columns, as c0, c1 and so on."""
        return self._scan([*map(self._column, columns)], rows)

    def _scan(self, expressions: list[str], rows: int) -> str:
        names = ", ".join(f"{expression} as c{n}" for n, expression in enumerate(expressions))
        return f"select {names or '1 as c0'} from {self._name} limit {rows}"

    def _texts(self, columns: Sequence[str]) -> list[str]:
        # As text, since a type of the user's own may have no equality to group by.
        # Cut first, or the engine would hold and group whole documents.
        texts = (f"cast({self._column(name)} as {self._text})" for name in columns)
        return [f"substr({text}, 1, {READ_LENGTH})" for text in texts]

    def _union(self, branches: list[str], columns: Sequence[str], rows: int) -> str:
        scan, union = self._scan(self._texts(columns), rows), _union_all(branches)
        return self._portable(f"with part_read as ({scan}) select * from ({union}) as together")

    def _contains_any(self, text: str, words: Sequence[Spelling]) -> str:
        if self._traits.regex_search:
            classes = ["".join(f"[{chars}{_ACCENTS}]+" for chars in word) for word in words]
            pattern = literal("|".join(classes), self.dialect)
            return self._traits.regex_search.format(text, pattern)
        if self._traits.has_glob:
            classes = ["".join(f"[{chars}]" for chars in word) for word in words]
            tests = [f"{text} glob {literal(f'*{c}*', self.dialect)}" for c in classes]
            # A glob can't skip an accent, so in a value that has one, letters may lie apart.
            apart = ("%".join(chars[0] for chars in word) for word in words)
            likes = " or ".join(f"{text} like {literal(f'%{p}%', self.dialect)}" for p in apart)
            return " or ".join([*tests, f"({text} glob '*[{_ACCENTS}]*' and ({likes}))"])
        plain = ("".join(chars[0] for chars in word) for word in words)
        return " or ".join(f"lower({text}) like {literal(f'%{p}%', self.dialect)}" for p in plain)

    def _column(self, name: str) -> str:
        # Qualified, because a bare name that the table shares can mean its whole row.
        path = name.split(".") if is_field(self.table, name) else [name]
        return ".".join([self._name, *(quote(part, self.dialect) for part in path)])

    def _portable(self, text: str) -> str:
        return portable(text, self.dialect)


def _commonest_branches(count: int, limit: int) -> list[str]:
    return [
        f"select {n} as place, c{n} as found, count(*) as times,"
        f" count(*) over () as kinds from part_read where c{n} is not null"
        f" group by c{n} order by times desc, found limit {limit}"
        for n in range(count)
    ]


def may_hold_placeholder(cells: Sequence[object]) -> bool:
    """Whether these cells of a column make it worth reading all of it."""
    numbers = [float(cell) for cell in cells if isinstance(cell, int | float | Decimal)]
    low, high = min(numbers, default=0), max(numbers, default=0)
    return low in _LOW_PLACEHOLDERS or high in _HIGH_PLACEHOLDERS


def _placeholder(number: str) -> str:
    """A value such as -1 or 999 that stands apart from all the others."""
    return (
        f"case when min({number}) in {_LOW_PLACEHOLDERS} and max({number}) > 1"
        f" and min({number}) = max(case when {number} < 0 then {number} end) then min({number})"
        f" when max({number}) in {_HIGH_PLACEHOLDERS} and max({number}) / 3"
        f" > max(case when {number} not in {_HIGH_PLACEHOLDERS} then {number} end)"
        f" then max({number}) end"
    )


def _union_all(branches: Sequence[str]) -> str:
    return " union all ".join(f"select * from ({sql}) as b{n}" for n, sql in enumerate(branches))


def portable(text: str, dialect: str) -> str:
    """Other engines may spell LIMIT or SUBSTR in their own way."""
    if traits(dialect).regex_search or traits(dialect).has_glob:
        return text
    return sqlglot.transpile(text, read=dialect, write=dialect)[0]


def is_field(table: Table, name: str) -> bool:
    """Whether the name is a path into another column, such as `billing.city`."""
    return "." in name and table.column(name.partition(".")[0]) is not None
