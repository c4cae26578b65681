"""What a model's SQL does to its parents' rows: copies, formulas, units, filters and grain.

No Jinja is run. So each branch of an `if` is read, and only what all agree on is reported.
"""

import re
from contextlib import suppress
from functools import partial

from sqlglot import exp

from ssev_dbt.core.catalog import ModelSqlPart, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.lineage.logic_reader import MAX_PART_CHARS, LogicReader, ModelLogic, parts_of
from ssev_dbt.sql.lineage.loops import without_loops
from ssev_dbt.sql.lineage.models import PLACEHOLDER, ModelSql, sql_by_branch
from ssev_dbt.sql.lineage.quoting import IsSafe
from ssev_dbt.sql.parsing import convert_sqlglot_errors, parse_leniently

# Macros that bring their own comma: after a window's partition keys, or on a line of a select list.
_MORE_KEYS = re.compile(rf"(?i)(partition by[\w\s.,]*?\w)(?<!by)\s+(?={PLACEHOLDER.pattern})")
_MORE_ITEMS = re.compile(
    rf"(?i)(,\s*\n\s*{PLACEHOLDER.pattern})(?=\s*\n\s*(?!(?:from|as|and|or|is|in|over)\b)\w)"
)
_END_IF = re.compile(r"\{%[-+]?\s*endif\b")


def model_logic(
    code: str, parents: list[Table], dialect: str, is_safe: IsSafe
) -> ModelLogic | None:
    """None where the code can't be read. A literal is quoted only if `is_safe`."""
    # The added branch stands for a condition that is false, such as is_incremental().
    branches = sql_by_branch(_END_IF.sub(r"{% else %}\g<0>", without_loops(code)))
    read = [_read(versions, parents, dialect, is_safe) for versions in branches]
    known = [logic for logic in read if logic]
    if not known:
        return None
    first = known[0]
    copies, formulas = (
        {name: part for name, part in first.copies.items() if _agree(known, name, part)},
        {name: part for name, part in first.formulas.items() if _agree(known, name, part)},
    )
    base = first.base if all(logic.base == first.base for logic in known) else ""
    amounts = {
        name: found
        if all(logic.amounts.get(name, found) == found for logic in known)
        else frozenset()
        for one in known
        for name, found in one.amounts.items()
    }
    if len(known) < len(read):
        return ModelLogic(copies, formulas, base=base, amounts=amounts)
    return ModelLogic(
        copies,
        formulas,
        tuple(part for part in first.filters if all(part in logic.filters for logic in known)),
        first.grain if all(logic.grain == first.grain for logic in known) else (),
        base,
        all(logic.keeps_grain for logic in known),
        amounts,
        first.union_parts if all(one.union_parts == first.union_parts for one in known) else (),
    )


def _agree(branches: list[ModelLogic], name: str, part: object) -> bool:
    return all(b.copies.get(name, b.formulas.get(name, part)) == part for b in branches)


def _read(
    versions: list[ModelSql], parents: list[Table], dialect: str, is_safe: IsSafe
) -> ModelLogic | None:
    for model in versions:
        with suppress(Refused), convert_sqlglot_errors(dialect):
            tree = parse_leniently(
                _MORE_ITEMS.sub(r"\1,", _MORE_KEYS.sub(r"\1, ", model.sql)), dialect
            )
            if isinstance(tree, exp.Query):
                reader = partial(LogicReader, model, parents, dialect, is_safe)
                logic = reader().logic(tree)
                if union := reader().union_of_rows(tree):
                    parts = [reader(union, n).logic(tree) for n in range(len(parts_of(union)))]
                    logic = _united(logic, parts, {parent.id: parent.name for parent in parents})
                # A macro that was left out may have been part of any expression.
                bare = ModelLogic(logic.copies, amounts=logic.amounts)
                return bare if model.dropped_macros else logic
    return None


def _united(whole: ModelLogic, parts: list[ModelLogic], names: dict[str, str]) -> ModelLogic:
    """From the model as it would be with each part of its union alone. `names` are by table id."""

    def plain(text: str) -> ModelSqlPart:
        return ModelSqlPart(text, text)

    def formula(part: ModelLogic, name: str) -> ModelSqlPart | None:
        if name not in part.copies:
            return part.formulas.get(name)
        table_id, column = part.copies[name]
        return plain(f"{names[table_id]}.{column}")

    formulas = dict(whole.formulas)
    for name in dict.fromkeys(name for part in parts for name in part.formulas):
        each = [found for part in parts if (found := formula(part, name))]
        if len(each) == len(parts) and len(set(each)) == 1:
            formulas[name] = each[0]
        elif len(each) == len(parts) and sum(len(one.text) for one in each) <= 2 * MAX_PART_CHARS:
            labelled = (
                _joined([plain(f"in part {n}:"), one], " ") for n, one in enumerate(each, 1)
            )
            formulas[name] = _joined(list(labelled), ", ")
    common = tuple(found for found in parts[0].filters if all(found in p.filters for p in parts))
    described = []
    for part in parts:
        rows = plain(f"rows of {names[part.base]}" if part.base else "rows")
        own = [
            _joined([plain("("), found, plain(")")], "") if " OR " in found.text else found
            for found in part.filters
            if found not in common
        ]
        described.append(_joined([rows, _joined(own, " and ")], " with ") if own else rows)
    return ModelLogic(
        whole.copies, formulas, common, amounts=whole.amounts, union_parts=tuple(described)
    )


def _joined(parts: list[ModelSqlPart], separator: str) -> ModelSqlPart:
    return ModelSqlPart(
        separator.join(part.text for part in parts),
        separator.join(part.masked for part in parts),
        tuple(sorted({source for part in parts for source in part.reads})),
    )
