"""Rewrites a query's other ways of saying a thing, so that each check has one form to follow."""

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.sql.blocks import conjuncts


def in_plain_forms(tree: exp.Expr) -> exp.Expr:
    """A resolved tree with no leading RIGHT JOIN, named windows, or joins in WHERE or brackets."""
    if not any(map(_may_change, tree.find_all(exp.Select))):
        return tree
    tree = tree.copy()
    for select in list(tree.find_all(exp.Select)):
        _unbracket_joins(select)
        _turn_right_join(select)
        _join_with_on(select)
        _inline_windows(select)
    return tree


def _may_change(select: exp.Select) -> bool:
    joins = select.args.get("joins") or ()
    is_plain = not (select.args.get("windows") or _bracketed(select))
    return not is_plain or any(join.side == "RIGHT" or _is_comma(join) for join in joins)


def _bracketed(select: exp.Select) -> exp.Expr | None:
    """The brackets round the first joins, as in `from (a join b on ...) join c on ...`."""
    first = select.args["from_"].this if select.args.get("from_") else None
    is_bare = isinstance(first, exp.Subquery) and not (first.alias or first.args.get("pivots"))
    return (
        first
        if first
        and is_bare
        and first.this.args.get("joins")
        and not isinstance(first.this, exp.Select)
        else None
    )


def _unbracket_joins(select: exp.Select) -> None:
    while brackets := _bracketed(select):
        first = brackets.this
        select.set("joins", [*first.args["joins"], *(select.args.get("joins") or ())])
        first.set("joins", None)
        brackets.replace(first)


def _is_comma(join: exp.Join) -> bool:
    is_bare = not (join.side or join.method or join.args.get("on") or join.args.get("using"))
    return (
        is_bare and join.kind in ("", "CROSS") and isinstance(join.this, exp.Table | exp.Subquery)
    )


def _turn_right_join(select: exp.Select) -> None:
    for join in (select.args.get("joins") or [])[:1]:
        is_right = join.side == "RIGHT" and join.kind in ("", "OUTER") and not join.method
        if is_right and not select.is_star:  # a star's columns would change places
            first = select.args["from_"]
            kept, optional = join.this, first.this
            first.set("this", kept)
            join.set("this", optional)
            join.set("side", "LEFT")


def _join_with_on(select: exp.Select) -> None:
    joins, where = select.args.get("joins"), select.args.get("where")
    if not (joins and where and all(map(_is_comma, joins))) or where.find(exp.Query):
        return
    waiting, earlier = conjuncts(where.this), {select.args["from_"].alias_or_name}
    matches = []
    for join in joins:
        own = [test for test in waiting if _matches(test, earlier, join.alias_or_name)]
        if not own:
            return  # a comma binds more loosely than JOIN, so the two can't be mixed
        matches.append(own)
        waiting = [test for test in waiting if test not in own]
        earlier.add(join.alias_or_name)
    for join, own in zip(joins, matches, strict=True):
        join.set("kind", None)
        join.set("on", exp.and_(*own))
    select.set("where", exp.Where(this=exp.and_(*waiting)) if waiting else None)


def _matches(test: exp.Expr, earlier: set[str], joined: str) -> bool:
    aliases = {column.table for column in test.find_all(exp.Column)}
    is_across = joined in aliases and len(aliases) > 1 and aliases - {joined} <= earlier
    return isinstance(test, exp.EQ) and is_across


def _inline_windows(select: exp.Select) -> None:
    named = {window.name.lower(): window for window in select.args.get("windows") or ()}
    if not named:
        return
    select.set("windows", None)
    for window in [*named.values(), *find_all_in_scope(select, exp.Window)]:
        if base := named.get(window.alias.lower()):
            window.set("alias", None)
            for clause, value in base.copy().args.items():
                if clause in ("partition_by", "order", "spec") and not window.args.get(clause):
                    window.set(clause, value)
