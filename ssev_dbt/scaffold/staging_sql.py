"""Writes a staging model that renames, casts, converts and filters as its neighbours do."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.scaffold.column_list import ColumnList
from ssev_dbt.scaffold.house_style import CteLayout, majority
from ssev_dbt.scaffold.layout import padded
from ssev_dbt.scaffold.restyle import top_level_columns
from ssev_dbt.scaffold.staging_columns import ROW_FLAGS, StagingColumns
from ssev_dbt.scaffold.staging_examples import COLUMN, StagingExample, Treatment
from ssev_dbt.scaffold.templates import is_for_other_source
from ssev_dbt.scaffold.upstream import is_id
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.column_roles import role_of
from ssev_dbt.sql.ctes import select_list
from ssev_dbt.sql.dialects import quote_short
from ssev_dbt.sql.jinja import escape, write_call


@dataclass(frozen=True)
class StagingSql:
    text: str
    converted: frozenset[str] = frozenset()  # the new names of columns whose unit may have changed
    origins: dict[str, Column] = field(default_factory=dict)  # by their new names in lower case
    new_macros: dict[Path, str] = field(default_factory=dict)


class StagingWriter:
    """With no examples, it selects every column and renames `id` after the table."""

    def __init__(
        self,
        raw: Table,
        examples: Sequence[StagingExample],
        layout: CteLayout,
        dialect: str,
        documented: Collection[str],
    ) -> None:
        """`documented` holds the column names in a YAML entry that waits for the model."""
        self._raw, self._layout, self._dialect, self._documented = raw, layout, dialect, documented
        self._examples = examples
        self._columns = StagingColumns(raw, examples, dialect, documented)

    def write(
        self,
        read: Table,
        unchanged: Collection[str],
        filtered: bool,
        listing: ColumnList | None = None,
    ) -> StagingSql:
        """`read` is the raw table or its base model. `unchanged` columns are only renamed."""
        columns, listed = top_level_columns(self._raw), listing.listed if listing else frozenset()
        if listed:  # such a macro also fills in the columns that the table lacks
            absent = sorted(n for n in listed if n in self._documented and not self._raw.column(n))
            columns = [c for c in columns if c.name.lower() in listed or c.name in unchanged]
            columns += map(Column, absent)
        filters = {
            c.name: found for c in columns if filtered and (found := self._columns.condition(c))
        }
        in_base = re.findall(r"\w+", read.code.lower().partition("where")[2])
        constant = {
            c.name for c in columns if role_of(c) in ROW_FLAGS and c.name.lower() in in_base
        } | filters.keys()
        kept = [
            column
            for column in columns
            if column.name in unchanged
            or not self._columns.is_left_out(column, column.name in constant)
        ]
        chosen = list(self._columns.treatments(kept, unchanged))
        items = self._under_headings(chosen)
        if majority(example.selects_all for example in self._examples):
            chosen, items = [(c, Treatment(COLUMN, c.name)) for c in columns], ["*"]
        origins = {treatment.name.lower(): column for column, treatment in chosen}
        converted = frozenset(
            treatment.name.lower()
            for column, treatment in chosen
            if treatment.template != COLUMN and kind_of(column.type) == "number"
        )
        macro = majority(example.column_macro for example in self._examples) or ""
        if any(is_for_other_source(macro, e.raw, self._raw) for e in self._examples):
            macro = ""
        added = Counter(name for example in self._examples for name in example.added)
        items += [
            name
            for name, count in added.items()
            if macro and count * 2 > len(self._examples) and name not in origins
        ]
        middle = [listing.call if listing else "*", macro] if listing or macro else []
        text = self._text(read, items, self._where(list(filters.values())), middle)
        return StagingSql(text, converted, origins, listing.new_macros if listing else {})

    def _under_headings(self, chosen: list[tuple[Column, Treatment]]) -> list[str]:
        """The select list, in groups such as "-- ids" if the neighbours have those."""
        if not majority(bool(example.headings) for example in self._examples):
            return [self._item(*pair) for pair in chosen]
        seen = [
            (_group(c, e.treatments[c.name]), e.headings[c.name])
            for e, c in self._columns.seen
            if c.name in e.headings
        ]
        fullest = sorted((e.headings.values() for e in self._examples), key=lambda h: -len(set(h)))
        groups: dict[str, list[str]] = {heading: [] for found in fullest for heading in found}
        for pair in chosen:
            usual = majority(heading for group, heading in seen if group == _group(*pair))
            groups.setdefault(usual or "-- other", []).append(self._item(*pair))
        return [
            item if number else f"\n    {heading}\n    {item}"
            for heading, items in groups.items()
            for number, item in enumerate(items)
        ]

    def _item(self, column: Column, treatment: Treatment) -> str:
        value, name = self._columns.filled(treatment.template, column), treatment.name
        if treatment.names_itself and name != column.name:
            call, bracket, end = value.rpartition(")")
            return call + treatment.alias_argument.replace(COLUMN, name) + bracket + end
        if treatment.names_itself or (treatment.template, name) == (COLUMN, column.name):
            return value
        return f"{value} {self._keywords('as')} {escape(quote_short(name, self._dialect))}"

    def _where(self, filters: list[str]) -> str:
        """A macro with no arguments writes the word WHERE itself, so it goes first."""
        macros = [text for text in filters if re.fullmatch(r"\{\{[^{}]*\(\)\s*-?\}\}", text)][:1]
        rest = [text for text in filters if text not in macros]
        rest = [f"({t})" if len(filters) > 1 and re.search(r"(?i)\bor\b", t) else t for t in rest]
        lines = [*macros, *(f"    {self._keywords('and')} {text}" for text in rest)]
        if rest and not macros:
            lines[0] = f"{self._keywords('where')} {rest[0]}"
        return "".join(f"\n{line}" for line in lines)

    def _text(self, read: Table, items: list[str], where: str, middle: list[str]) -> str:
        usual = majority(example.ctes for example in self._examples)
        call, keywords = write_call(read.refs[0]), self._keywords
        codes = [example.model.code for example in self._examples]
        listed = select_list(items)
        if majority(len(re.findall(r"\n\s*,", code)) > code.count(",\n") for code in codes):
            listed = re.sub(r",((?:\n\s*--.*)?\n    )", r"\1, ", listed)
        has_gap = majority(bool(re.search(r"(?i)\w\n\s*\n\s*from\b", code)) for code in codes)
        before_from = " " if items == ["*"] else "\n\n" if has_gap else "\n"
        select = (
            keywords("select")
            + listed.replace("\n    \n", "\n\n")
            + keywords(f"{before_from}from ")
        )
        if usual == () and not middle:
            return select + call + where
        names = [name for name in usual or () if name != self._layout.final_name] or ["source"]
        first = self._cte_name(names[0])
        ctes = {first: keywords(self._layout.final_select) + call}
        if middle:
            # The calls keep the indentation that they have in a CTE.
            calls = "\n\n    ".join(call.replace("\n    ", "\n") for call in middle if call)
            name = self._cte_name(names[1] if len(names) > 1 else "fields")
            ctes[name] = keywords("select\n    {}\n\nfrom {}").format(calls, first)
        last = select + list(ctes)[-1] + where
        if self._layout.final_name:
            ctes[final := self._cte_name(self._layout.final_name)] = last
            last = keywords(self._layout.final_select) + final
        bodies = (
            keywords("{} as ({})").format(name, padded("\n" + indent(sql, "    "), self._layout))
            for name, sql in ctes.items()
        )
        alone = majority(bool(re.search(r"(?im)^with *$", code)) for code in codes)
        return keywords("with\n\n" if alone else "with ") + ",\n\n".join(bodies) + f"\n\n{last}"

    def _cte_name(self, name: str) -> str:
        # BigQuery reads a column that has its table's name as the whole row.
        return quote_short(f"{name}_rows" if self._raw.column(name) else name, self._dialect)

    @property
    def _keywords(self) -> Callable[[str], str]:
        return str.upper if self._layout.upper_case else str


def _group(column: Column, treatment: Treatment) -> str:
    return "id" if is_id(treatment.name) else kind_of(column.type)
