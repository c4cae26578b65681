"""Cuts a table down to a size, keeping its keys and the columns that a question is about."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.retrieval.joins import KEY_NAME
from ssev_dbt.context.words import best_first, keyword_scores, split
from ssev_dbt.core.catalog import Catalog, Column, Table

FIRST_COLUMNS = 14  # shown before any docs are
BEST_MATCHES = 4  # whose docs then come before any further column
_TIME_TYPE = re.compile("date|time", re.I)
_LABEL_NAME = re.compile("(name|title)$", re.I)

# How near in meaning each text is to the question, where that can be told.
Nearness = Callable[[Table, Sequence[str]], Sequence[float] | None]


def size(table: Table, catalog: Catalog) -> int:
    """Characters in a prompt, with the blank line that follows."""
    omitted = len(catalog.by_id[table.id].columns) - len(table.columns)
    return len(ddl(table, catalog, omitted_columns=omitted)) + 2


def trim(
    table: Table, catalog: Catalog, question: str, room: int, nearness: Nearness | None = None
) -> Table:
    """The most useful part of a table within `room` characters, or its smallest part.

    A missing column makes a query impossible and a missing description only makes it harder, so
    the descriptions of columns that the question doesn't mention go first.
    """
    if len(table.columns) * 4 < room and size(table, catalog) <= room:
        return table
    order, matched = _by_use(table, question, nearness)
    # A step shows a column bare, or in full. Any first few steps make a table.
    best = matched[:BEST_MATCHES]
    steps = [
        *((position, False) for position in order[:FIRST_COLUMNS]),
        *((position, True) for position in best),
        *((position, position in best) for position in order[FIRST_COLUMNS:]),
        *((position, True) for position in dict.fromkeys([*matched, *order])),
    ]
    about = table.description[: room // 5]

    def after(count: int) -> Table:
        shown = sorted(dict(steps[:count]).items())
        columns = (table.columns[at] if full else _bare(table.columns[at]) for at, full in shown)
        cut = about if about == table.description else about.rpartition(" ")[0] + "..."
        return replace(table, columns=tuple(columns), description=cut)

    low, high = 1, min(len(steps), room // 2)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if size(after(middle), catalog) <= room else (low, middle - 1)
    return after(low)


def _by_use(table: Table, question: str, nearness: Nearness | None) -> tuple[list[int], list[int]]:
    """Every column's position, most useful first, and those that match the question."""
    columns = table.columns
    texts = [f"{' '.join(split(c.name))} {c.description[:200]}".strip() for c in columns]
    by_name = keyword_scores(question, [column.name for column in columns])
    by_docs = keyword_scores(
        question, [" ".join((t, *c.accepted_values)) for t, c in zip(texts, columns, strict=True)]
    )
    scores = [2 * name + docs for name, docs in zip(by_name, by_docs, strict=True)]
    matched = [position for position in best_first(scores) if scores[position]]
    near = best_first((nearness and nearness(table, texts)) or ())

    def where(test: Callable[[Column], object]) -> list[int]:
        return [position for position, column in enumerate(columns) if test(column)]

    own = {name.lower() for key in table.unique_keys[:1] for name in key}
    own |= {"id", table.required_filter.lower()}
    foreign = {name.lower() for key in table.foreign_keys for name in key.columns}
    foreign |= {name.lower() for key in table.unique_keys for name in key}
    order = [
        *where(lambda column: column.name.lower() in own),
        *matched[:BEST_MATCHES],
        *where(lambda column: column.name.lower() in foreign),
        *near[:BEST_MATCHES],
        *where(lambda column: KEY_NAME.fullmatch(column.name))[:8],
        # Questions need these without naming them: "who", "last month".
        *where(lambda column: _LABEL_NAME.search(column.name))[:2],
        *where(lambda column: _TIME_TYPE.match(column.type))[:2],
        *matched,
        *near[: 4 * BEST_MATCHES],
        *range(len(columns)),
    ]
    return list(dict.fromkeys(order)), matched


def _bare(column: Column) -> Column:
    return replace(column, description="", accepted_values=())
