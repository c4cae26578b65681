"""Reads what one version of a model's SQL does to its parents' rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import Struct
from sqlglot import exp

from ssev_dbt.core.catalog import ModelSqlPart, Table
from ssev_dbt.sql.lineage.amounts import Amounts, amounts_in, together
from ssev_dbt.sql.lineage.models import PLACEHOLDER, ModelSql, ModelTracer
from ssev_dbt.sql.lineage.quoting import IsSafe, jinja_text, mask_literals
from ssev_dbt.sql.lineage.rows import OTHERS, OutputColumn, Row, Sources
from ssev_dbt.sql.lineage.tracer import SelectScope
from ssev_dbt.sql.names import visible_cte

MAX_PART_CHARS = 240
_MAX_UNION_PARTS = 6
_MAX_INLINED = 12  # expressions of earlier CTEs that one formula may take in
_COMPUTED = ""  # stands for a table id in the source of a computed column
_MACRO_CALL = re.compile(r"\{\{-?\s*[\w.]+\(")


class ModelLogic(Struct, frozen=True, omit_defaults=True):
    """Columns are named in lower case."""

    copies: dict[str, tuple[str, str]] = {}  # the parent's id, and its column
    formulas: dict[str, ModelSqlPart] = {}
    filters: tuple[ModelSqlPart, ...] = ()
    grain: tuple[str, ...] = ()
    base: str = ""  # the parent that its rows come from
    keeps_grain: bool = False  # no row of `base` is repeated or merged
    amounts: dict[str, Amounts] = {}  # for each column that is traced; empty if it is no amount
    union_parts: tuple[ModelSqlPart, ...] = ()


@dataclass(frozen=True)
class _Expression:
    node: exp.Expr
    scope: SelectScope
    name: str = ""


class LogicReader(ModelTracer):
    """Traces a computed column to its expression, and not to the columns that it reads.

    Given a `union`, it reads the model as if that had only the part at this position.
    """

    def __init__(
        self,
        model: ModelSql,
        parents: list[Table],
        dialect: str,
        is_safe: IsSafe,
        union: exp.Union | None = None,
        part: int = 0,
    ) -> None:
        super().__init__(model, parents, dialect)
        self._union, self._part = union, part
        self._amounts: dict[int, Amounts | None] = {}  # by position in _computed
        self._is_safe = is_safe
        self._by_id = {parent.id: parent for parent in parents}
        self._computed: list[_Expression] = []
        self._scopes: dict[int, SelectScope] = {}
        self._output_names: dict[Sources, str] = {}
        self._own_selects: list[exp.Select] = []

    def logic(self, tree: exp.Query) -> ModelLogic:
        named = [c for c in self.query(tree) if c.name not in ("", OTHERS)]
        named = [column for column in named if not PLACEHOLDER.search(column.name)]
        row = [column for column in named if column.direct and len(column.sources) == 1]
        self._output_names = {column.sources: column.name for column in reversed(row)}
        selects, base = self._path_to_base(tree)
        self._own_selects = selects
        copies, formulas = {}, {}
        for column in row:
            [(table_id, name)] = column.sources
            if table_id != _COMPUTED:
                copies[column.name.lower()] = table_id, name
            elif part := self._quote(self._computed[int(name)]):
                formulas[column.name.lower()] = part
        filters = [*map(self._quote, self._conditions(selects)), *self._inner_joins(selects)]
        return ModelLogic(
            copies,
            formulas,
            tuple(dict.fromkeys(filter(None, filters))),
            self._grain(selects),
            base.id if base else "",
            bool(base) and not any(_may_repeat(s) or _merges(s) for s in selects),
            {c.name.lower(): self._amounts_of(c) or frozenset() for c in named if c.direct},
        )

    def union_of_rows(self, tree: exp.Query) -> exp.Union | None:
        """The union that its rows come from, if nothing later mixes the rows of its parts."""
        selects, union = self._path(tree)
        if not isinstance(union, exp.Union) or len(parts_of(union)) > _MAX_UNION_PARTS:
            return None
        uses = Counter(table.name for table in tree.find_all(exp.Table))
        sources = (select.args["from_"].this for select in selects)
        is_reused = any(uses[source.name] > 1 for source in sources)
        windows = (item.find(exp.Window) for select in selects for item in select.selects)
        return None if is_reused or any(windows) or any(map(_merges, selects)) else union

    def _set_operation(self, node: exp.SetOperation, scope: SelectScope) -> Row:
        if node is not self._union:
            return super()._set_operation(node, scope)
        rows = [self.query(part, scope) for part in parts_of(node)]
        first, own = rows[0], rows[self._part]
        if node.args.get("by_name") or own is first:
            return own
        if [c.name == OTHERS for c in own] != [c.name == OTHERS for c in first]:
            return [replace(column, direct=False) for column in first]
        return [replace(column, name=named.name) for column, named in zip(own, first, strict=True)]

    def _amounts_of(self, column: OutputColumn) -> Amounts | None:
        def of_source(table_id: str, name: str) -> Amounts | None:
            if table_id != _COMPUTED:
                return frozenset({(table_id, name, False)})
            if (at := int(name)) not in self._amounts:
                node, scope = self._computed[at].node, self._computed[at].scope
                self._amounts[at] = amounts_in(
                    node, lambda c: self._amounts_of(self.column(c, scope))
                )
            return self._amounts[at]

        return together([of_source(*each) for each in column.sources]) if column.direct else None

    def _select(self, node: exp.Select, scope: SelectScope) -> Row:
        self._scopes[id(node)] = scope
        return super()._select(node, scope)

    def _select_item(self, node: exp.Expr, scope: SelectScope) -> Row:
        row, value = super()._select_item(node, scope), node.unalias().unnest()
        if len(row) != 1 or value.is_star or row[0].name == OTHERS:
            return row
        while isinstance(value, exp.Cast) and not value.is_type("date"):
            value = value.this.unnest()
        if isinstance(value, exp.Column) and not PLACEHOLDER.search(value.name):
            return [replace(self.column(value, scope), name=row[0].name)]
        so_far = replace(scope, outputs=list(scope.outputs))
        self._computed.append(_Expression(node.unalias(), so_far, row[0].name))
        source = _COMPUTED, str(len(self._computed) - 1)
        return [OutputColumn(row[0].name, frozenset({source}), True)]

    def _path_to_base(self, node: exp.Expr) -> tuple[list[exp.Select], Table | None]:
        """The selects that every row has passed through, last first, and the parent below them."""
        selects, end = self._path(node)
        is_named = isinstance(end, exp.Table) and isinstance(end.this, exp.Identifier)
        if isinstance(end, exp.Table) and is_named and not end.args.get("pivots"):
            return selects, self.parent_named(end)
        return selects, None

    def _path(self, node: exp.Expr) -> tuple[list[exp.Select], exp.Expr]:
        selects: list[exp.Select] = []
        while not node.args.get("pivots"):
            if isinstance(node, exp.Subquery):
                node = node.this
            elif node is self._union:
                node = parts_of(node)[self._part]
            elif isinstance(node, exp.Select) and not any(node is seen for seen in selects):
                selects.append(node)
                sides = {join.side for join in node.args.get("joins") or ()}
                if not node.args.get("from_") or sides & {"RIGHT", "FULL"}:
                    break
                node = node.args["from_"].this
            elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
                cte = None if node.db else visible_cte(node.this, node, self._dialect)
                if cte is None:
                    break
                node = cte.this
            else:
                break
        return selects, node

    def _conditions(self, selects: list[exp.Select]) -> Iterator[_Expression]:
        for select in reversed(selects):
            scope = self._scopes[id(select)]
            for key in ("where", "having", "qualify"):
                if clause := select.args.get(key):
                    whole = clause.this.unnest()
                    seen = replace(scope, outputs=[]) if key == "where" else scope
                    for part in whole.flatten() if isinstance(whole, exp.And) else [whole]:
                        if part.find(exp.Column):
                            yield _Expression(part, seen)

    def _inner_joins(self, selects: list[exp.Select]) -> Iterator[ModelSqlPart | None]:
        for join in (join for select in selects for join in select.args.get("joins") or ()):
            has_keys = join.args.get("on") or join.args.get("using")
            if has_keys and not join.side and join.kind in ("", "INNER"):
                inner, table = self._path_to_base(join.this)
                if table:
                    yield ModelSqlPart(text := f"a match in {table.name}", text)
                yield from map(self._quote, self._conditions(inner))

    def _grain(self, selects: list[exp.Select]) -> tuple[str, ...]:
        for select in selects:
            if _merges(select):
                group = select.args.get("group")
                # dbt_utils.group_by() is read as `group by 1`, whatever its argument.
                if not group or not group.expressions or self._model.hides_grouping:
                    return ()
                if any(value for key, value in group.args.items() if key != "expressions"):
                    return ()
                names = [self._grouped_name(key, select) for key in group.expressions]
                return tuple(dict.fromkeys(names)) if all(names) else ()
            if _may_repeat(select):
                break
        return ()

    def _grouped_name(self, key: exp.Expr, select: exp.Select) -> str:
        outputs, items = self._scopes[id(select)].outputs, select.expressions
        if len(outputs) != len(items):
            return ""
        for position, (item, output) in enumerate(zip(items, outputs, strict=True), 1):
            by_alias = isinstance(key, exp.Column) and not key.table and key.name == output.name
            if item.unalias() == key or by_alias or (key.is_int and int(key.name) == position):
                return self._output_names.get(output.sources, "").lower()
        return ""

    def _quote(self, expression: _Expression) -> ModelSqlPart | None:
        """With earlier CTEs' expressions taken in, if that is short enough."""
        for room in (_MAX_INLINED, 0):
            reads: set[tuple[str, str]] = set()
            tree = self._resolved(expression, reads, iter(range(room)))
            if (text := self._text(tree, expression.name, self._is_safe)) is None:
                continue
            if len(text) <= MAX_PART_CHARS:
                masked = self._text(tree, expression.name, lambda *_: False) or ""
                return ModelSqlPart(text, masked, tuple(sorted(reads)) if masked != text else ())
        return None

    def _resolved(
        self, expression: _Expression, reads: set[tuple[str, str]], room: Iterator[int]
    ) -> exp.Expr:
        """A copy that names the model's own columns where it can, and else its parents'."""

        def resolve(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Query):
                reads.update(c for column in self.any_parent for c in column.sources)
                return node.copy()
            if not isinstance(node, exp.Column) or node.is_star or PLACEHOLDER.search(node.name):
                return node
            found = self.column(node, expression.scope)
            reads.update(self._stored_sources(found.sources, node.name))
            rows = expression.scope.tables.values()
            if sum(any(c.sources == found.sources for c in row) for row in rows) > 1:
                return node  # one table under two aliases, which only those tell apart
            own_name = self._output_names.get(found.sources)
            if not found.direct:
                return node  # without its table, it might read as the model's own column
            if len(found.sources) != 1 or own_name:
                return exp.column(own_name or node.name)
            [(table_id, name)] = found.sources
            if table_id != _COMPUTED:
                return exp.column(name, self._by_id[table_id].name)
            computed = self._computed[int(name)]
            # In a filter, a total would read as one over the whole table.
            is_total = not expression.name and computed.node.find(exp.AggFunc)
            if is_total or next(room, None) is None:
                return exp.column(node.name)
            inner = self._resolved(computed, reads, room)
            return exp.paren(inner) if isinstance(inner, exp.Binary | exp.Predicate) else inner

        tree = expression.node.transform(resolve)
        select = expression.node.parent_select
        is_total = expression.node.find(exp.AggFunc) and not expression.node.find(exp.Window)
        if is_total and select and not any(select is own for own in self._own_selects):
            tree = self._with_row_filter(tree, select, reads, room)
        return tree

    def _with_row_filter(
        self, tree: exp.Expr, select: exp.Select, reads: set[tuple[str, str]], room: Iterator[int]
    ) -> exp.Expr:
        """A total from a joined CTE covers only the rows that the CTE keeps."""
        conditions = [
            self._resolved(condition, reads, room)
            for condition in self._conditions(self._path_to_base(select)[0])
            if not condition.node.find(exp.AggFunc)
        ]
        if not conditions:
            return tree
        where = exp.Where(this=exp.and_(*conditions))
        return tree.transform(
            lambda node: (
                exp.Filter(this=node.copy(), expression=where.copy())
                if isinstance(node, exp.AggFunc)
                else node
            )
        )

    def _stored_sources(self, sources: Sources, name: str) -> set[tuple[str, str]]:
        found: set[tuple[str, str]] = set()
        waiting = list(sources)
        for source in waiting:  # grows as it is walked
            if source[0] != _COMPUTED:
                found.add(source)
                continue
            inner = self._computed[int(source[1])]
            waiting += self._value_sources(inner.node, inner.scope).difference(waiting)
        # Behind a macro, a column may be any of a parent's. One of its own name is the likeliest.
        same_name = {source for source in found if source[1].lower() == name.lower()}
        return same_name if same_name and (OTHERS in {column for _, column in found}) else found

    def _text(self, tree: exp.Expr, name: str, is_safe: IsSafe) -> str | None:
        sql = mask_literals(tree, name, is_safe).sql(self._dialect, normalize_functions="lower")
        columns = {column.name.lower() for column in self.any_parent}
        columns |= {computed.name.lower() for computed in self._computed}
        used = [self._model.placeholders[int(number)] for number in PLACEHOLDER.findall(sql)]
        if any(not _MACRO_CALL.match(placeholder.text) for placeholder in used):
            return None  # a Jinja variable, which may be that of a loop
        calls = [call for placeholder in used if (call := jinja_text(placeholder, columns))]
        return PLACEHOLDER.sub(lambda _: calls.pop(0), sql) if len(calls) == len(used) else None


def _may_repeat(select: exp.Select) -> bool:
    if select.args.get("joins") or select.args.get("laterals"):
        return True
    return any(item.find(exp.Explode, exp.Unnest, exp.GenerateSeries) for item in select.selects)


def _merges(select: exp.Select) -> bool:
    totals = (total for item in select.selects for total in item.find_all(exp.AggFunc))
    return bool(select.args.get("group") or select.args.get("distinct")) or any(
        total.find_ancestor(exp.Window, exp.Select) is select for total in totals
    )


def parts_of(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Union):
        return [*parts_of(node.this), *parts_of(node.expression)]
    return [node]
