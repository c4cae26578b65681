"""Chooses each raw column's name, cast and filter from like columns in other staging models."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.wording import singular, words
from ssev_dbt.scaffold.conventions import raw_names
from ssev_dbt.scaffold.house_style import majority
from ssev_dbt.scaffold.staging_examples import COLUMN, StagingExample, Treatment, same_source
from ssev_dbt.scaffold.upstream import is_id
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.column_roles import counted_rows, role_of
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.jinja import escape

_Seen = list[tuple[StagingExample, Column]]
ROW_FLAGS = ("deleted", "test", "live", "current")


class StagingColumns:
    def __init__(
        self,
        raw: Table,
        examples: Sequence[StagingExample],
        dialect: str,
        documented: Collection[str],
    ) -> None:
        self._raw, self._dialect, self._documented = raw, dialect, documented
        self._examples = _without_unusual_prefixes(examples)
        self.seen: _Seen = [(e, column) for e in self._examples for column in e.raw.columns]

    def treatments(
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

    def filled(self, template: str, column: Column) -> str:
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
        seen = [(e, c) for e, c in self.seen if kind_of(c.type) == kind]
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
            for e, c in self.seen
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

    def is_left_out(self, column: Column, is_filtered: bool) -> bool:
        """Only a loader's own columns, and flags that the filter has made constant."""
        namesakes = [(e, c) for e, c in self.seen if c.name.lower() == column.name.lower()]
        dropped = majority(c.name not in e.treatments for e, c in namesakes)
        is_metadata = column.name.startswith("_") and role_of(column) not in ROW_FLAGS
        is_documented = column.name.lower() in self._documented
        return bool(dropped) and (is_filtered or is_metadata) and not is_documented

    def condition(self, column: Column) -> str:
        if (role := role_of(column)) not in ROW_FLAGS:
            return ""
        alike = [(e, c) for e, c in self.seen if role_of(c) == role]
        namesakes = [
            (e, c)
            for e, c in alike
            if (c.name.lower(), kind_of(c.type)) == (column.name.lower(), kind_of(column.type))
        ]
        if not majority(c.name in e.filters for e, c in namesakes or alike):
            return ""
        if template := majority(e.filters[c.name] for e, c in namesakes if c.name in e.filters):
            return self.filled(template, column)
        return escape(counted_rows(column, self._dialect))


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
