"""A table's layer (raw, staging or mart), and the downstream model that can replace it."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from operator import or_

from ssev_dbt.context.words import question_stems, split, stems
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.sql.jinja import without_config

RAW, STAGING, MART = range(3)
MAX_STEPS, MAX_SEARCHED = 4, 40  # how far, and how many models, to look downstream of a table

_STAGING_WORDS = frozenset({"stg", "staging", "base", "int", "intermediate"})
_PREFIXES = _STAGING_WORDS | {"raw", "src", "dim", "fct", "fact", "mart"}
_LAYER_WORDS = {RAW: {"raw", "source", "seed"}, STAGING: {"staging", "intermediate"}}
_NOT_SQL = re.compile(r"--.*|\{%-?\s*if is_incremental(?s:.{0,2000}?)endif")
_DROPS_ROWS = re.compile(r"\b(where|having|qualify|limit|join)\b")
_MERGES_ROWS = re.compile(r"\b(group by|group_by|distinct)\b")
_NO_RENAME = re.compile(r"\b(case|over|is)\b|[<>=]|\b(sum|count|min|max|avg|\w+_agg) ?\(")
_PLAIN_COPY = re.compile(r"select (\*|[\w, \"]+) from (\{\{[^{}]*\}\}|[\w.\"`])+;?")
_ALIASED = re.compile(r"(.*) as \W?(\w+)")


def layer(table: Table) -> int:
    if table.kind in ("source", "seed") or _is_tmp_model(table):
        return RAW
    labels = {table.name.lower().partition("_")[0], *table.path.lower().split("/")[:-1]}
    return STAGING if labels & _STAGING_WORDS else MART


def _is_tmp_model(table: Table) -> bool:
    """Packages put a `_tmp` copy of each source under its staging model."""
    return table.name.lower().endswith("_tmp")


def _is_intermediate(table: Table) -> bool:
    labels = {table.name.lower().partition("_")[0], *table.path.lower().split("/")[:-1]}
    return table.kind == "model" and not labels.isdisjoint(("int", "intermediate"))


def _is_plain_copy(model: Table, original: Table) -> bool:
    code = _bare_code(model.code)
    return (
        model.kind == "model"
        and not _is_tmp_model(model)  # which always gives way to its source
        and model.materialized != "incremental"  # it may keep rows that the original has lost
        and _have_same_columns(model, original)
        and bool(_PLAIN_COPY.fullmatch(code))
        and not re.search(r"\b(distinct|top|as)\b", code)
    )


def _have_same_columns(a: Table, b: Table) -> bool:
    own = ({c.name.lower() for c in t.columns} - {"_dbt_source_relation"} for t in (a, b))
    return next(own) == next(own)


def _known_of(table: Table) -> int:
    described = bool(table.description) + sum(bool(c.description) for c in table.columns)
    return described + len(table.unique_keys) + len(table.foreign_keys) + len(table.entities)


def _words_of(table: Table) -> set[str]:
    return {*stems(table.name), *(word for c in table.columns for word in stems(c.name))}


def entity(table: Table) -> tuple[str, ...]:
    """What one row is: the same for `raw_orders`, `stg_shop__orders` and `fct_orders`."""
    words = split(table.name.rpartition("__")[2].removesuffix("_tmp"))
    return stems(" ".join(words[1:] if len(words) > 1 and words[0] in _PREFIXES else words))


def is_named(table: Table, question: str) -> bool:
    """Whether the question asks for this table, by its name or as in "the raw orders"."""
    name, text = table.name.lower(), question.lower()
    if "_" in name and name in text and name in re.findall(r"\w+", text):
        return True
    return not _LAYER_WORDS.get(layer(table), set()).isdisjoint(split(question)) and (
        set(entity(table)) <= question_stems(question)
    )


class Layers:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def is_shown(self, table: Table, question: str) -> bool:
        is_replaced = self.replacement(table, question) is not table
        return not is_replaced and not self.is_step_to_marts(table, question)

    def is_step_to_marts(self, table: Table, question: str) -> bool:
        """Whether it is an intermediate model that answers nothing that its marts don't."""
        if not _is_intermediate(table) or is_named(table, question):
            return False
        parents = [self._catalog.by_id.get(parent) for parent in table.parents]
        if not parents or any(parent is None or layer(parent) == RAW for parent in parents):
            return False  # it may be all that is shown of a source
        downstream = list(self._children.get(table.id, ()))
        for child in downstream:  # grows as it is walked
            if layer(child) != MART and len(downstream) < MAX_SEARCHED:
                downstream += self._children.get(child.id, ())
        marts = [child for child in downstream if layer(child) == MART]
        marts = [mart for mart in marts if mart.id in self._readable]
        asked = question_stems(question) & _words_of(table)
        return bool(marts) and not asked.difference(*map(_words_of, marts))

    def with_mart_behind(self, table: Table, question: str, keep: bool = False) -> list[Table]:
        """A report that only picks from one mart may lack rows, so that mart is shown.

        The report stays too if it has a word of the question that the mart lacks, or with `keep`.
        """
        if layer(table) != MART or table.kind != "model" or len(table.parents) != 1:
            return [table]
        if table.parents[0] not in self._readable or table.materialized == "incremental":
            return [table]
        mart = self._catalog.by_id[table.parents[0]]
        if layer(mart) != MART or _MERGES_ROWS.search(_bare_code(table.code)):
            return [table]
        adds = (question_stems(question) & _words_of(table)) - _words_of(mart)
        return [table, mart] if keep or adds else [mart]

    def replacement(self, table: Table, question: str, exact: bool = True) -> Table:
        """The table to show instead: one in a later layer with the same data, or else itself.

        Unless `exact`, it may lack some columns that are neither keys nor asked about.
        """
        if not table.columns or is_named(table, question):
            return table
        if (twin := self._better_twin(table)) is not None:
            return self.replacement(twin, question, exact)
        if layer(table) == MART:
            return table
        asked = question_stems(question)
        # A loader's own columns, such as `_loaded_at`, count only when asked for.
        needed = [
            {column.name.lower()}
            for column in table.columns
            if not column.name.startswith("_") or asked.intersection(stems(column.name))
        ]
        keys = {name.lower() for key in table.unique_keys for name in key}
        keys |= {name.lower() for key in table.foreign_keys for name in key.columns}
        keys |= {name.lower() for each in table.entities for name in each.columns}

        def optional(copy: Table) -> list[bool]:
            # "Customer" does not ask for `customer_tax_ids`, where the copy has `customer_id`.
            unmet = asked - _words_of(copy)
            return [
                not exact
                and keys.isdisjoint(names)
                and unmet.isdisjoint(words := stems(min(names)))
                and not (words and asked.issuperset(words))
                for names in needed
            ]

        copy = self._downstream_copy(table, needed, optional) if needed else None
        if copy is None and _is_tmp_model(table) and len(table.parents) == 1:
            source = self._catalog.by_id.get(table.parents[0])
            if source and source.id in self._readable and source.kind == "source":
                available = {column.name.lower() for column in source.columns}
                copy = source if all(available & column for column in needed) else None
        return self.replacement(copy, question, exact) if copy else table

    def _better_twin(self, table: Table) -> Table | None:
        """Of a model and its plain copy in the same layer, the one with more docs and keys."""
        parents = [self._catalog.by_id.get(parent) for parent in table.parents]
        near: list[Table] = [*filter(None, parents), *self._children.get(table.id, ())]
        for other in near:
            if len(other.columns) != len(table.columns) or other.id not in self._readable:
                continue
            original, copy = (other, table) if other.id in table.parents else (table, other)
            if layer(other) == layer(table) and _is_plain_copy(copy, original):
                best = copy if _known_of(copy) > _known_of(original) else original
                if best is other:
                    return other
        return None

    def _downstream_copy(
        self, table: Table, needed: list[set[str]], optional: Callable[[Table], list[bool]]
    ) -> Table | None:
        """The nearest model in a later layer that has the table's rows and `needed` columns.

        Each column is the set of names that it has had so far. The code is matched with patterns,
        not parsed, since it holds Jinja and a question may look at hundreds of models.
        """
        paths = [(table, needed, False)]
        seen = {table.id}
        for _ in range(MAX_STEPS):
            current, paths = paths, []
            for parent, names, filtered in current:
                for child in self._children.get(parent.id, ()):
                    if child.id in seen or child.kind != "model" or len(seen) > MAX_SEARCHED:
                        continue
                    seen.add(child.id)
                    code = _bare_code(child.code)
                    child_names = _with_aliases(names, code)
                    fewer_rows = filtered or _loses_rows(code)
                    available = {column.name.lower() for column in child.columns}
                    has = [bool(available & column) for column in child_names]
                    if (
                        child.id in self._readable
                        and layer(child) > layer(table)
                        and sum(has) * 2 > len(has)
                        and (all(has) or all(map(or_, has, optional(child))))
                        # `fct_orders` is the orders to use, but `late_orders` holds only some,
                        # and a join to orders holds only the customers who have one.
                        and (entity(child) == entity(table) or not fewer_rows)
                    ):
                        return child
                    paths.append((child, child_names, fewer_rows))
        return None

    @cached_property
    def _children(self) -> dict[str, list[Table]]:
        children = defaultdict(list)
        for table in self._catalog.by_id.values():
            for parent in table.parents:
                children[parent].append(table)
        # A package's macro may choose a `_tmp` model's source only when it runs.
        sources = {t.refs[0][-1]: t for t in self._catalog.tables if t.kind == "source" and t.refs}
        for table in filter(_is_tmp_model, self._catalog.by_id.values()):
            for source in filter(None, map(sources.get, re.findall(r"'(\w+)'", table.code))):
                if table not in children[source.id] and _have_same_columns(table, source):
                    children[source.id].append(table)
        return children

    @cached_property
    def _readable(self) -> set[str]:
        return {table.id for table in self._catalog.tables}


def _with_aliases(columns: list[set[str]], code: str) -> list[set[str]]:
    """Each column's names, with those that `... as name` gives it in a model's code."""
    known = set().union(*columns)
    aliases = defaultdict(set)
    for words, alias in _renames(code):
        if len(read := known & words) == 1:
            aliases[read.pop()].add(alias)
    return [names.union(*(aliases[n] for n in names if n in aliases)) for names in columns]


@lru_cache(maxsize=256)
def _renames(code: str) -> list[tuple[frozenset[str], str]]:
    """The words and the alias of each select item that may only rename or convert a column."""
    items = (item for item in re.split(r",|\bselect\b|\bfrom\b", code) if " as " in item)
    return [
        (frozenset(re.findall(r"\w+", found[1])), found[2])
        for found in filter(None, map(_ALIASED.match, items))
        if not _NO_RENAME.search(found[1])
    ]


@lru_cache(maxsize=256)
def _bare_code(code: str) -> str:
    return " ".join(_NOT_SQL.sub("", without_config(code).lower()).split())


@lru_cache(maxsize=256)
def _loses_rows(code: str) -> bool:
    return bool(_DROPS_ROWS.search(code) or _MERGES_ROWS.search(code))
