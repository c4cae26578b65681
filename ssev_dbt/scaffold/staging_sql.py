"""Writes a staging model that renames, casts, converts and filters as its neighbours do."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import indent

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.wording import singular, words
from ssev_dbt.scaffold.column_list import ColumnList
from ssev_dbt.scaffold.conventions import raw_names
from ssev_dbt.scaffold.house_style import CteLayout, majority
from ssev_dbt.scaffold.layout import padded
from ssev_dbt.scaffold.restyle import top_level_columns
from ssev_dbt.scaffold.staging_examples import COLUMN, StagingExample, Treatment, same_source
from ssev_dbt.scaffold.upstream import is_id
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.column_roles import counted_rows, role_of
from ssev_dbt.sql.ctes import select_list
from ssev_dbt.sql.dialects import quote, quote_short
from ssev_dbt.sql.jinja import escape, write_call

_Seen = list[tuple[StagingExample, Column]]
_ROW_FLAGS = ("deleted", "test", "live", "current")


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
        self._examples = _without_unusual_prefixes(examples)
        self._seen: _Seen = [(e, column) for e in self._examples for column in e.raw.columns]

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
        filters = {c.name: found for c in columns if filtered and (found := self._filter(c))}
        in_base = re.findall(r"\w+", read.code.lower().partition("where")[2])
        constant = {
            c.name for c in columns if role_of(c) in _ROW_FLAGS and c.name.lower() in in_base
        } | filters.keys()
        kept = [
            column
            for column in columns
            if column.name in unchanged or not self._is_left_out(column, column.name in constant)
        ]
        chosen = list(self._treatments(kept, unchanged))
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
        added = Counter(name for example in self._examples for name in example.added)
        items += [
            name
            for name, count in added.items()
            if macro and count * 2 > len(self._examples) and name not in origins
        ]
        middle = [listing.call if listing else "*", macro] if listing or macro else []
        text = self._text(read, items, self._where(list(filters.values())), middle)
        return StagingSql(text, converted, origins, listing.new_macros if listing else {})

    def _treatments(
        self, columns: list[Column], unchanged: Collection[str]
    ) -> Iterator[tuple[Column, Treatment]]:
        taken = {column.name.lower() for column in self._raw.columns}
        for column in columns:
            treatments = [self._treatment(column)]
            if column.name in unchanged and treatments[0].template != COLUMN:
                is_converted = kind_of(column.type) == "number"
                name = column.name if is_converted else treatments[0].name
                treatments = [t for t in treatments if t.name != name] + [Treatment(COLUMN, name)]
            for treatment in treatments:
                name = treatment.name
                if name.lower() != column.name.lower() and name.lower() in taken:
                    name = column.name
                    if len(treatments) > 1:
                        continue
                taken.add(name.lower())
                yield column, replace(treatment, name=name)

    def _under_headings(self, chosen: list[tuple[Column, Treatment]]) -> list[str]:
        """The select list, in groups such as "-- ids" if the neighbours have those."""
        if not majority(bool(example.headings) for example in self._examples):
            return [self._item(*pair) for pair in chosen]
        seen = [
            (_group(c, e.treatments[c.name]), e.headings[c.name])
            for e, c in self._seen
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
        value, name = self._filled(treatment.template, column), treatment.name
        if treatment.names_itself and name != column.name:
            call, bracket, end = value.rpartition(")")
            return call + treatment.alias_argument.replace(COLUMN, name) + bracket + end
        if treatment.names_itself or (treatment.template, name) == (COLUMN, column.name):
            return value
        return f"{value} {self._keywords('as')} {escape(quote_short(name, self._dialect))}"

    def _filled(self, template: str, column: Column) -> str:
        return template.replace(COLUMN, escape(quote(column.name, self._dialect)))

    def _treatment(self, column: Column) -> Treatment:
        template, names_itself = COLUMN, False
        for seen in self._alike(column):
            used = [found for e, c in seen if (found := e.treatments.get(c.name))]
            if choice := majority((found.template, found.names_itself) for found in used):
                template, names_itself = choice
                break
        # Inside a Jinja string, a name must need no quotes or escapes.
        if "{{" in template and not re.fullmatch(r"\w+", quote(column.name, self._dialect)):
            template, names_itself = COLUMN, False
        used = [found for e in self._examples for found in e.treatments.values()]
        argument = next(
            (t.alias_argument for t in used if t.alias_argument and t.template == template), ""
        )
        name = self._as_documented(column, self._name(column, template != COLUMN))
        if names_itself and not (argument and re.fullmatch(r"\w+", name)):
            name = column.name
        return Treatment(template, name, names_itself, argument)

    def _as_documented(self, column: Column, name: str) -> str:
        """Other models may still read it by the name in the YAML entry."""
        affixes = {"is", "has", "at", *words(_entity(self._raw))}
        own = set(words(column.name))
        alike = [
            given
            for given in sorted(self._documented)
            if own <= set(words(given)) <= own | affixes
            and self._raw.column(given) in (None, column)
        ]
        return name if name.lower() in self._documented or not alike else alike[0]

    def _alike(self, column: Column) -> Iterator[_Seen]:
        """Groups of the neighbours' raw columns that are like this one, the most alike first."""
        kind, role, own = kind_of(column.type), role_of(column), set(words(column.name))
        seen = [(e, c) for e, c in self._seen if kind_of(c.type) == kind]
        if kind == "number":
            # Another source's `amount` may be in another unit, and an id is no amount.
            related = [(e, c) for e, c in seen if same_source(e.raw, self._raw)]
            yield [(e, c) for e, c in related if words(c.name) == words(column.name)]
            if role:
                yield [(e, c) for e, c in seen if role_of(c) == role]
            if own.isdisjoint(("id", "percent", "rate", "count")):
                for word in sorted(own & {"amount", "price", "fee", "total", "cost"}):
                    yield [(e, c) for e, c in related if word in words(c.name)]
            return
        yield [(e, c) for e, c in seen if words(c.name) == words(column.name)]
        yield [(e, c) for e, c in seen if _ending(c) and _ending(c) == _ending(column)]
        if kind in ("time", "boolean") or len(seen) > 2:
            yield [(e, c) for e, c in seen if c.type == column.type and role_of(c) == role]

    def _name(self, column: Column, is_changed: bool) -> str:
        keeps_case = majority(
            found.name == c.name
            for e, c in self._seen
            if re.search("[a-z][A-Z]", c.name) and (found := e.treatments.get(c.name))
        )
        name = _snake_case(column.name) if self._examples and not keeps_case else column.name
        entity = _entity(self._raw)
        for seen in self._alike(column):
            renames = (
                _rename(_snake_case(c.name), found.name.lower(), _entity(e.raw), name)
                for e, c in seen
                if (found := e.treatments.get(c.name))
            )
            if renamed := majority(filter(None, renames)):
                # A unit leaves the name only with a conversion.
                if is_changed or role_of(column) != "cents":
                    name = renamed.replace(COLUMN, entity)
                break
        else:
            name = f"{entity}_id" if name.lower() == "id" else name
        return name if name[:1].isalpha() or name[:1] == column.name[:1] else column.name

    def _is_left_out(self, column: Column, is_filtered: bool) -> bool:
        """Only a loader's own columns, and flags that the filter has made constant."""
        namesakes = [(e, c) for e, c in self._seen if c.name.lower() == column.name.lower()]
        dropped = majority(c.name not in e.treatments for e, c in namesakes)
        is_metadata = column.name.startswith("_") and role_of(column) not in _ROW_FLAGS
        is_documented = column.name.lower() in self._documented
        return bool(dropped) and (is_filtered or is_metadata) and not is_documented

    def _filter(self, column: Column) -> str:
        if (role := role_of(column)) not in _ROW_FLAGS:
            return ""
        alike = [(e, c) for e, c in self._seen if role_of(c) == role]
        namesakes = [
            (e, c)
            for e, c in alike
            if (c.name.lower(), kind_of(c.type)) == (column.name.lower(), kind_of(column.type))
        ]
        if not majority(c.name in e.filters for e, c in namesakes or alike):
            return ""
        if template := majority(e.filters[c.name] for e, c in namesakes if c.name in e.filters):
            return self._filled(template, column)
        return escape(counted_rows(column, self._dialect))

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


def _without_unusual_prefixes(examples: Sequence[StagingExample]) -> Sequence[StagingExample]:
    """A few models may put their table's name before many columns. That says nothing of ours."""

    def bare_names(example: StagingExample) -> dict[str, Treatment]:
        prefix = f"{_entity(example.raw)}_"
        return {
            old: replace(found, name=found.name.removeprefix(prefix))
            for old, found in example.treatments.items()
            if found.name.startswith(prefix)
            and not old.startswith(prefix)
            and not is_id(found.name)
        }

    bare = [found if len(found := bare_names(example)) > 2 else {} for example in examples]
    if majority(map(bool, bare)):
        return examples
    return [
        replace(e, treatments=e.treatments | new) for e, new in zip(examples, bare, strict=True)
    ]


def _group(column: Column, treatment: Treatment) -> str:
    return "id" if is_id(treatment.name) else kind_of(column.type)


def _rename(old: str, new: str, entity: str, name: str) -> str | None:
    """`name`, changed as `old` was changed to `new`. None where that says nothing of it."""
    if old == name:
        is_prefixed = new.startswith(f"{entity}_") and not old.startswith(f"{entity}_")
        return new.replace(entity, COLUMN, 1) if is_prefixed else _own(old, new)
    if old == "id" or name.lower() == "id":
        return None
    old_words, new_words, ours = old.split("_"), new.split("_"), name.split("_")
    if new_words == old_words[:-1]:
        return "_".join(ours[:-1]) if ours[1:] and ours[-1] == old_words[-1] else None
    if new_words[:-1] == old_words and new_words[-1] in ("at", "date"):
        return name if ours[-1] in ("at", "on", "date") else f"{name}_{new_words[-1]}"
    if new_words == ["is", *old_words]:
        return name if ours[0] in ("is", "has") else f"is_{name}"
    has_affix = old_words[-1] in ("at", "on", "date") or old_words[0] in ("is", "has")
    return None if has_affix else name


def _own(old: str, new: str) -> str | None:
    """An id is named after its own table, whatever a neighbour calls that."""
    return f"{COLUMN}_id" if old == "id" and new != old else new


def _snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[A-Z0-9])(?=[A-Z][a-z])", " ", name)
    return name if re.fullmatch(r"[a-z0-9_]+", name) else "_".join(words(spaced)) or name


def _ending(column: Column) -> str:
    return "".join(words(column.name)[1:][-1:])


def _entity(raw: Table) -> str:
    return singular(raw_names(raw)[1])
