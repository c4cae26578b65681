"""Postgres lets a query grouped by a primary key name the table's other columns. Few others do."""

from sqlglot import exp

from ssev_dbt.sql.transpile.transpilation import Transpilation


def dependent_columns(node: exp.Select, way: Transpilation) -> None:
    """Where the original is valid, the key fixes their values, so the groups stay the same."""
    group = node.args.get("group")
    if not (group and way.leaves("postgres")) or group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        return
    outputs = {each.alias_or_name.lower(): each.unalias() for each in node.selects}
    keys = [*group.expressions]
    for key in group.expressions:
        if key.is_int and 0 < int(key.name) <= len(node.selects):
            keys.append(node.selects[int(key.name) - 1].unalias())
        elif isinstance(key, exp.Column) and not key.table and key.name.lower() in outputs:
            keys.append(outputs[key.name.lower()])
    grouped = {column.name.lower() for key in keys for column in key.find_all(exp.Column)}
    owners = {key.table.lower() for key in keys if isinstance(key, exp.Column)}
    if owners and not node.args.get("joins"):
        owners.add("")
    for clause in (*node.selects, node.args.get("having"), node.args.get("order")):
        for column in _outside_aggregates(clause) if clause else ():
            name = column.name.lower()
            is_alias = isinstance(clause, exp.Order) and not column.table and name in outputs
            if name not in grouped and column.table.lower() in owners and not is_alias:
                detail = "The port adds the columns that Postgres lets a primary key stand for."
                way.mended("grouping by a key", group, detail)
                group.append("expressions", column.copy())
                grouped.add(name)


def _outside_aggregates(clause: exp.Expr) -> list[exp.Column]:
    # A function that sqlglot doesn't know may be an aggregate.
    closed = (exp.AggFunc, exp.Filter, exp.WithinGroup, exp.Anonymous, exp.Query)
    nodes = clause.walk(prune=lambda node: isinstance(node, closed))
    return [node for node in nodes if isinstance(node, exp.Column) and not node.is_star]
