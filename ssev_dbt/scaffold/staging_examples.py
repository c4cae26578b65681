"""Reads how existing staging models treat each raw column. Their Jinja is kept as text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog, Column, Macro, Table
from ssev_dbt.scaffold.conventions import is_base_model, raw_names, raw_parent
from ssev_dbt.sql.jinja import tags, without_config
from ssev_dbt.sql.macros import expand_macros
from ssev_dbt.sql.tokens import code_tokens

COLUMN = "\0"  # stands for the raw column in a template
READ = "\3"  # stands for the ref() or source() of what a model reads, inside a Jinja tag
_TAG = re.compile(r"ssev_tag_(\d+)")
_ALIAS = re.compile(r"(?is)\s+as\s+[\"`]?(\w+)[\"`]?\Z")
_ALIAS_ARGUMENT = re.compile(r"""(,\s*(?:alias|as_name|name)\s*=\s*['"])(\w+)(['"])""")
_HEADING = re.compile(r"(?m)^[ \t]*(--+ *[^\W\d][\w &/]{0,24})\n")
_CTE = re.compile(r"(?i)(?:\bwith|,)\s*(\w+)\s+as\s*\(\s*select\b")
_NO_ARGUMENTS = r"\{\{-?\s*[\w.]+\(\)\s*-?\}\}"


@dataclass(frozen=True)
class Treatment:
    template: str  # such as "cast(\0 as date)"
    name: str  # the column's new name
    names_itself: bool = False  # a macro that writes the alias too
    alias_argument: str = ""  # how that macro is given another, such as ", alias='\0'"


@dataclass(frozen=True)
class Neighbour:
    """A hand-written staging or base model."""

    model: Table
    raw: Table
    base: Table | None = None  # between the two


@dataclass(frozen=True)
class StagingExample:
    model: Table
    raw: Table  # with the columns of its base model, if it has one
    ctes: tuple[str, ...]
    treatments: dict[str, Treatment]  # by raw column; one that is left out has none
    filters: dict[str, str]  # a template of a condition, or a macro that writes the WHERE
    column_macro: str  # a call that adds columns in a CTE of its own
    column_list: str  # a call that writes that CTE's other columns, in place of `*`
    added: tuple[str, ...]  # columns that it selects and the raw table lacks
    selects_all: bool
    headings: dict[str, str]  # the comment, such as "-- ids", that each raw column stands under


def find_neighbours(models: Sequence[Table], catalog: Catalog, raw: Table) -> list[Neighbour]:
    """The staging models of the same source, or else all of them."""
    found = []
    for model in models:
        if its_raw := raw_parent(model, catalog):
            parents = (catalog.by_id[id] for id in model.parents if id in catalog.by_id)
            bases = (table for table in parents if table.kind == "model" and is_base_model(table))
            found.append(Neighbour(model, its_raw, next(bases, None)))
    found = [n for n in found if n.base or not is_base_model(n.model)] or found
    return [n for n in found if same_source(n.raw, raw)] or found


def same_source(one: Table, other: Table) -> bool:
    return raw_names(one)[0] == raw_names(other)[0]


def as_read(raw: Table, base: Table | None) -> Table:
    """The raw table with the columns that its base model gives, where those are known."""
    if base is None or base.docs_only or not base.columns:
        return raw
    pairs = ((column, raw.column(column.name)) for column in base.columns)
    columns = (
        replace(new, type=new.type or old.type, description=old.description) if old else new
        for new, old in pairs
    )
    return replace(raw, columns=tuple(columns))


def with_read_placeholder(text: str, read: Table) -> str:
    for function, *names in read.refs:
        arguments = r"\s*,\s*".join(f"['\"]{re.escape(name)}['\"]" for name in names)
        text = re.sub(rf"\b{function}\s*\(\s*{arguments}\s*\)", READ, text)
    return text


def read_examples(neighbours: Sequence[Neighbour], catalog: Catalog) -> list[StagingExample]:
    examples = (_read_example(n, catalog.macros, catalog.dialect) for n in neighbours)
    return [example for example in examples if example]


def _read_example(
    neighbour: Neighbour, macros: Sequence[Macro], dialect: str
) -> StagingExample | None:
    model, raw = neighbour.model, as_read(neighbour.raw, neighbour.base)
    text, calls = _without_jinja(model.code)

    def restored(part: str) -> str:
        return _TAG.sub(lambda tag: calls[int(tag[1])], part)

    selects = list(_selects(text, dialect))
    if not selects:
        return None
    items = max((items for items, _ in selects), key=len)
    treatments: dict[str, Treatment] = {}
    added, headings, position = [], {}, 0
    for item in items:
        alias = _ALIAS.search(item)
        value = restored(item[: alias.start()] if alias else item)
        if argument := None if alias else _ALIAS_ARGUMENT.search(value):
            value = value.replace(argument[0], "")
        if found := _template(value, raw):
            column, template = found
            names_itself = not alias and template != COLUMN
            if column.name not in treatments or template == COLUMN:
                name = alias[1] if alias else argument[2] if argument else column.name
                how = argument[1] + COLUMN + argument[3] if argument else ""
                treatments[column.name] = Treatment(template, name, names_itself, how)
                position = max(position, text.find(item, position))
                if above := _HEADING.findall(text, 0, position):
                    headings[column.name] = above[-1].rstrip()
        elif re.fullmatch(r"\w+", restored(item)):
            added.append(item)
    filters: dict[str, str] = {}
    for condition in (restored(part) for _, conditions in selects for part in conditions):
        if re.fullmatch(_NO_ARGUMENTS, condition):
            names = set(re.findall(r"\w+", expand_macros(condition, macros).lower()))
            filters |= {c.name: condition for c in raw.columns if c.name.lower() in names}
        elif found := _template(condition, raw):
            filters[found[0].name] = found[1]
    column_macro = re.search(rf"(?i)(?<=[}}*])\s+({_NO_ARGUMENTS})\s+from\b", restored(text))
    listing = (
        calls[int(found[1])]
        for found in re.finditer(rf"(?i)select\s+{_TAG.pattern}(\s+{_TAG.pattern})?\s+from", text)
    )
    return StagingExample(
        model,
        raw,
        tuple(_CTE.findall(text)),
        treatments,
        filters,
        column_macro[1] if column_macro else "",
        with_read_placeholder(next(listing, ""), neighbour.base or neighbour.raw),
        tuple(added),
        selects_all="*" in items or not treatments,
        headings=headings if len(set(headings.values())) > 1 else {},
    )


def _without_jinja(code: str) -> tuple[str, list[str]]:
    """Each `{{ }}` becomes a word. What stands inside an `if` or a `for` is not always there."""
    code, parts, calls, depth, copied_to = without_config(code), [], list[str](), 0, 0
    for tag in tags(code):
        if not depth:
            parts.append(code[copied_to : tag.start])
            if tag.text.startswith("{{"):
                parts.append(f"ssev_tag_{len(calls)}")
                calls.append(tag.text)
        depth += (tag.word in ("if", "for")) - (tag.word in ("endif", "endfor"))
        copied_to = tag.end
    return "".join([*parts, code[copied_to:]]), calls


def _selects(text: str, dialect: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each SELECT's items, and the conditions of its WHERE."""
    tokens = code_tokens(text, dialect)
    for first, token in enumerate(tokens):
        if token.text.lower() != "select":
            continue
        clauses: dict[str, list[str]] = {"select": [""], "from": [""], "where": [""]}
        clause, depth = "select", 0
        for before, current in zip(tokens[first:], tokens[first + 1 :], strict=False):
            word = current.text.lower()
            depth += (word == "(") - (word == ")")
            if depth < 0 or (not depth and word in ("group", "order", "qualify", "union", "limit")):
                break
            if not depth and word in ("from", "where"):
                clause = word
            elif not depth and word == ("," if clause == "select" else "and"):
                clauses[clause].append("")
            elif clause == "from" and clauses["from"][0] and _TAG.fullmatch(word):
                clauses["where"].append(current.text)
            else:
                clauses[clause][-1] += " " * (current.start > before.end) + current.text
        items, conditions = ([p.strip() for p in clauses[c] if p] for c in ("select", "where"))
        yield items, conditions


def _template(sql: str, raw: Table) -> tuple[Column, str] | None:
    """The one raw column that some SQL reads, and the SQL with a placeholder for it."""
    # Not a type, a function, a keyword argument or a part of a macro's name.
    name = r"(?<![\w.:])(?<!\bas )(?:\w+\.)?([\"`]?)(\w+)\1(?![\w.(]|=['\"])"
    found = [(m, column) for m in re.finditer(name, sql) if (column := raw.column(m[2]))]
    if len({column.name for _, column in found}) != 1:
        return None
    for match, _ in reversed(found):
        in_jinja = sql.count("{{", 0, match.start()) > sql.count("}}", 0, match.start())
        start, end = match.span(2) if in_jinja else match.span()
        sql = sql[:start] + COLUMN + sql[end:]
    return found[0][1], sql
