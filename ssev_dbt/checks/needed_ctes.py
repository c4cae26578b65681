"""Cuts a probe's CTEs down to what it reads.

An engine would do that itself, but only after we have written, guarded and sent the whole text.
"""

from collections.abc import Sequence

from sqlglot import exp

# These read columns without naming them.
_UNNAMED = (exp.Columns, exp.Pivot, exp.TableColumn, exp.PositionalColumn, exp.Parameter)
# These may change the number of rows.
_RESHAPING = (exp.Anonymous, exp.Explode, exp.UDTF, exp.GenerateSeries)


def needed_ctes(probe: exp.Expr, ctes: Sequence[exp.Expr]) -> list[exp.Expr]:
    """The CTEs that are read, less their outputs that nothing names. They are edited in place."""
    read = _NamesRead()
    read.add(probe)
    needed: list[exp.Expr] = []
    for cte in reversed(ctes):
        if cte.alias.lower() in read.names:
            needed.insert(0, cte)
            _drop_unread_outputs(cte, read)
    return needed


def _drop_unread_outputs(source: exp.Expr, read: "_NamesRead") -> None:
    """Of a CTE or a subquery in FROM, once all that reads it is in `read`."""
    select = source.this
    if not read.names_all or source.alias_column_names or not _may_lose_outputs(select):
        read.add(select)
        return
    clauses = [part for part in select.iter_expressions() if part.arg_key != "expressions"]
    first = select.args["from_"].this if select.args.get("from_") else None
    inner = first if isinstance(first, exp.Subquery) and not select.args.get("joins") else None
    read.add(*clauses, but=inner and inner.this)
    outputs, kept = select.expressions, list[exp.Expr]()
    for output in reversed(outputs):  # an output may use one to its left
        is_last_left = not kept and output is outputs[0]
        is_read = output.alias.lower() in read.names or not read.names_all
        if is_read or is_last_left or _decides_rows(output, select):
            kept.insert(0, output)
            read.add(output)
    select.set("expressions", kept)
    if inner:
        _drop_unread_outputs(inner, read)


class _NamesRead:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self._tables: set[str] = set()
        self._bare_columns: set[str] = set()
        self._reads_unnamed = False

    @property
    def names_all(self) -> bool:
        """Whether every column read so far is named. A table's bare name may mean its whole row."""
        return not self._reads_unnamed and self._tables.isdisjoint(self._bare_columns)

    def add(self, *parts: exp.Expr, but: exp.Expr | None = None) -> None:
        for node in (node for part in parts for node in part.walk(prune=lambda it: it is but)):
            if isinstance(node, exp.Identifier):
                self.names.add(node.name.lower())
            elif isinstance(node, exp.Column):
                if not node.table:
                    self._bare_columns.add(node.name.lower())
            elif isinstance(node, exp.Table | exp.Subquery):
                self._tables.add(node.alias_or_name.lower())
                self._reads_unnamed |= bool(node.alias_column_names)
            elif (
                isinstance(node, _UNNAMED)
                or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
                or (isinstance(node, exp.Join) and node.method)
            ):
                self._reads_unnamed = True


def _may_lose_outputs(select: exp.Expr) -> bool:
    """Not where it is distinct on them, or groups or sorts by their places."""
    if not isinstance(select, exp.Select) or select.args.get("distinct"):
        return False
    group, order = select.args.get("group"), select.args.get("order")
    if group and (group.args.get("all") or group.find(exp.Rollup, exp.Cube, exp.GroupingSets)):
        return False
    keys = [key for clause in (group, order) if clause for key in clause.expressions]
    return all(key.find(exp.Column) for key in keys)


def _decides_rows(output: exp.Expr, select: exp.Select) -> bool:
    makes_one_row = not select.args.get("group") and output.find(exp.AggFunc)
    return not output.alias or bool(makes_one_row or output.find(*_RESHAPING))
