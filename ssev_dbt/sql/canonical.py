"""One spelling for queries that differ only in layout, aliases and the case of names."""

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.resolve import scope_of, selects_of


def canonical(qualified: exp.Expr, tables: tuple[Table, ...], dialect: str) -> str:
    """Changes the tree that it is given."""
    tree = _without_needless_brackets(qualified)
    _order_by_outputs(tree)
    declared = _declared_names(tree, tables)
    _number_names(tree)
    _number_declared_names(tree, declared)
    for join in tree.find_all(exp.Join):
        if join.kind == "INNER" or (join.kind == "OUTER" and join.side):
            join.set("kind", None)
    return tree.sql(dialect, identify=True, comments=False, copy=False)


def _without_needless_brackets(tree: exp.Expr) -> exp.Expr:
    for paren in list(tree.find_all(exp.Paren)):
        inner, outer = paren.this, paren.parent
        if (
            isinstance(outer, exp.Where | exp.Having | exp.Join | exp.Alias | exp.Paren)
            or isinstance(inner, exp.Column | exp.Literal | exp.AggFunc)
            or (isinstance(inner, exp.Predicate) and isinstance(outer, exp.Connector))
        ):
            paren.replace(inner)
    while isinstance(tree, exp.Subquery) and tree.is_wrapper:
        tree = tree.this.pop()
    return tree


def _order_by_outputs(tree: exp.Expr) -> None:
    """Sort by an output's name rather than by its expression written again."""
    for select in list(tree.find_all(exp.Select)):
        names = {out.this: out.alias for out in select.selects if isinstance(out, exp.Alias)}
        for key in select.args["order"].expressions if select.args.get("order") else ():
            if key.this in names:
                key.set("this", exp.column(names[key.this]))


def _number_names(tree: exp.Expr) -> None:
    """Name each source, CTE and output column by its position.

    sqlglot's canonicalize_internal_names also numbers columns that the catalog doesn't list, and
    so makes two queries equal that read different ones.
    """
    scopes = traverse_scope(tree)
    keeps_names = any(map(_depends_on_column_names, tree.walk()))
    outputs = {id(s.expression): [] if keeps_names else _output_names(s.expression) for s in scopes}
    numbers: dict[tuple[int, str], str] = {}
    ctes = {id(cte.this.unnest()): f"_c{i}" for i, cte in enumerate(tree.find_all(exp.CTE))}
    changes: list[tuple[exp.Expr, str, str]] = []
    for scope in scopes:
        for name, node in scope.references:
            number = numbers.setdefault((id(scope), name), f"_t{len(numbers)}")
            holder: exp.Expr | None = node if node.args.get("alias") else node.parent
            if holder and isinstance(alias := holder.args.get("alias"), exp.TableAlias):
                changes.append((alias, "this", number))
            source = scope.sources.get(name)
            if isinstance(node, exp.Table) and isinstance(source, Scope):
                changes.append((node, "this", ctes.get(id(source.expression), node.name)))
    by_node = {id(scope.expression): scope for scope in scopes}
    for column in tree.find_all(exp.Column):
        changes += _column_changes(column, by_node, numbers, outputs)
    for cte in tree.find_all(exp.CTE):
        changes.append((cte.args["alias"], "this", ctes[id(cte.this.unnest())]))
    for scope in scopes:
        if isinstance(scope.expression, exp.Select) and outputs[id(scope.expression)]:
            for i, output in enumerate(scope.expression.selects):
                if isinstance(output, exp.Alias):
                    changes.append((output, "alias", f"_o{i}"))
    for changed, key, name in changes:
        changed.set(key, exp.to_identifier(name))


def _declared_names(tree: exp.Expr, tables: tuple[Table, ...]) -> list[str]:
    """The names of windows, recursive CTEs, column lists and lateral outputs, which scopes omit."""
    names: list[str] = []
    for node in tree.walk():
        if isinstance(node, exp.TableAlias):
            names += [column.name for column in node.columns]
        elif isinstance(node, exp.With) and node.recursive:
            names += [cte.alias for cte in node.expressions]
        elif isinstance(node, exp.Window) and node.arg_key == "windows":
            names.append(node.name)
        elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
            names += [item.alias for item in node.this.selects if item.alias != item.unalias().name]
    real = {column.name.lower() for table in tables for column in table.columns}
    real |= {table.name.lower() for table in tables}
    return [name for name in names if name.lower() not in real]


def _number_declared_names(tree: exp.Expr, declared: list[str]) -> None:
    for identifier in tree.find_all(exp.Identifier):
        if identifier.name in declared and not isinstance(identifier.parent, exp.Dot):
            identifier.set("this", f"_n{declared.index(identifier.name)}")


def _depends_on_column_names(node: exp.Expr) -> bool:
    """A union by name, COLUMNS('a.*'), `* like 'a%'`, or a whole row used as one value."""
    if isinstance(node, exp.Star | exp.Column) and node.is_star:
        return not isinstance(node.parent, exp.Select | exp.Column | exp.Count)
    return isinstance(node, exp.Columns | exp.TableColumn) or bool(node.args.get("by_name"))


def _output_names(query: exp.Expr) -> list[str]:
    """Empty where a star hides some of them."""
    first = next(selects_of(query))
    if not isinstance(first, exp.Select) or first.is_star:
        return []
    return [output.alias_or_name for output in first.selects]


def _column_changes(
    column: exp.Column,
    scopes: dict[int, Scope],
    numbers: dict[tuple[int, str], str],
    outputs: dict[int, list[str]],
) -> list[tuple[exp.Expr, str, str]]:
    scope = scope_of(column, scopes)
    while scope and column.table and (id(scope), column.table) not in numbers:
        scope = scope.parent
    if scope is None:
        return []
    changes: list[tuple[exp.Expr, str, str]] = []
    source = scope.sources.get(column.table) if column.table else scope
    if column.table:
        changes.append((column, "table", numbers[id(scope), column.table]))
    elif not column.find_ancestor(exp.Order, exp.Having, exp.Qualify, exp.Distinct):
        return []
    names = outputs.get(id(source.expression), []) if isinstance(source, Scope) else []
    if column.name in names:
        changes.append((column, "this", f"_o{names.index(column.name)}"))
    return changes
