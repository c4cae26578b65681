"""A join contradicts the project's declared relationships.

Either the matched columns are declared to identify different things, or the tables have a declared
join and the columns used instead have no value in common.

An error. Quiet for two foreign keys to one table, for a mart and its staging model, and for tables
that share a primary key, as a supertype and its subtypes do. A semantic entity is not tested, so a
join that departs from one is reported only if no values match. Where nothing is declared, it is a
doubt if two ids are named for different tables, and a column with the fitting name is at hand.

Bad:
    select o.id from orders o join customers c on c.id = o.id

Good:
    select o.id from orders o join customers c on c.id = o.customer_id
"""

from collections.abc import Iterator

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, normalized_name
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.dialects import quote, quote_short

KIND = Kind("wrong_join")
TableColumn = tuple[Table, Column]
Match = tuple[
    exp.Expr, list[tuple[TableColumn, TableColumn]]
]  # the first condition, and all pairs of columns
Name = tuple[str, str]  # a table's id and a lower-case column


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    catalog = context.catalog
    for block in context.blocks:
        for node, pairs in matched_columns(block, context.blocks):
            if any(are_related(one, other, catalog) for one, other in pairs):
                continue
            for one, other in pairs:
                if _contradicts(one, other, catalog):
                    probes = _subtype_probes(one, other, catalog)
                    yield PossibleFinding(_finding(one, other, catalog), probes, node=node)
                elif len(pairs) == 1 and (
                    _declared(one[0], other[0]) or _by_entity(one[0], other[0])
                ):
                    finding = _finding(one, other, catalog, " No values of the two match.")
                    probe = no_match_probe(one, other, catalog.dialect)
                    yield PossibleFinding(finding, (probe,), node=node)
                elif found := _misnamed(one, other, catalog, node) or _misnamed(
                    other, one, catalog, node
                ):
                    yield found


def are_related(one: TableColumn, other: TableColumn, catalog: Catalog) -> bool:
    """Whether two columns are declared to identify the same thing."""
    by_key = _identifies(one, catalog) & _identifies(other, catalog)
    return bool(by_key or _entities(one) & _entities(other))


def _misnamed(
    one: TableColumn, other: TableColumn, catalog: Catalog, node: exp.Expr
) -> PossibleFinding | None:
    """The names say that two ids are of different things, and `one`'s table has the other's too."""
    ours, theirs = _thing_named(one, catalog), _thing_named(other, catalog)
    if not ours or not theirs or entity(ours.name) == entity(theirs.name) or one[0] is other[0]:
        return None
    table, column = one
    meant = next((each for each in table.columns if _is_named_for(each, theirs)), None)
    if not meant:
        return None
    used, wanted, far = (f"{t.name}.{c.name}" for t, c in (one, (table, meant), other))
    finding = Finding(
        KIND,
        f"{used} is matched to {far}, though their names say that they identify different things.",
        f"Match {wanted} to {far}.",
        "=".join(sorted((used, far))).lower(),
    )
    a, b = (quote(each.name, catalog.dialect) for each in (column, meant))
    rows = f"select 1 as hit from {quote_short(table.name, catalog.dialect)} where {a} <> {b}"
    return PossibleFinding(
        finding, (f"select count(*) from ({rows} limit 1) as probed",), node=node
    )


def _thing_named(end: TableColumn, catalog: Catalog) -> Table | None:
    if end[1].name.lower() == "id":
        return end[0]
    return next((table for table in catalog.tables if _is_named_for(end[1], table)), None)


def matched_columns(block: Block, blocks: list[Block]) -> list[Match]:
    """For each two sources, the columns that `=` or `IN (SELECT ...)` matches."""
    matched: dict[frozenset[str], Match] = {}
    for condition in block.conditions:
        for node in condition.walk(prune=lambda node: isinstance(node, exp.Query)):
            if isinstance(node, exp.EQ):
                one, other = block.origin(node.left), block.origin(node.right)
                sources = frozenset(column.table for column in node.find_all(exp.Column))
            elif isinstance(node, exp.In) and (inner := _subquery(node, blocks)):
                one, other = (
                    block.origin(node.this),
                    inner.origin(inner.select.selects[0].unalias()),
                )
                sources = frozenset({"in", str(id(node))})
            else:
                continue
            if one and other and len(sources) == 2:
                matched.setdefault(sources, (node, []))[1].append((one, other))
    return list(matched.values())


def _subquery(node: exp.In, blocks: list[Block]) -> Block | None:
    query = node.args.get("query")
    return next((block for block in blocks if query and block.select is query.unnest()), None)


def _identifies(end: TableColumn, catalog: Catalog) -> set[Name]:
    """The column itself, and every column that it refers to, however indirectly."""
    names = [(end[0].id, end[1].name.lower())]
    for table_id, column in names:
        table = catalog.by_id.get(table_id)
        for key in table.foreign_keys if table else ():
            for source, target in zip(key.columns, key.to_columns, strict=False):
                if source.lower() == column and (key.to_table, target.lower()) not in names:
                    names.append((key.to_table, target.lower()))
    return set(names)


def _entities(end: TableColumn) -> set[str]:
    """The names of the semantic entities that a column holds."""
    name = end[1].name.lower()
    return {each.name for each in end[0].entities if name in map(str.lower, each.columns)}


def _by_entity(one: Table, other: Table) -> list[str]:
    """The ways to join two tables by an entity that identifies the rows of one, as conditions."""
    return [
        f"{one.name}.{ours.columns[0]} = {other.name}.{theirs.columns[0]}"
        for ours in one.entities
        for theirs in other.entities
        if ours.name == theirs.name and {ours.type, theirs.type} != {"foreign"} and one is not other
    ]


def _subtype_probes(one: TableColumn, other: TableColumn, catalog: Catalog) -> tuple[str, ...]:
    """Where one column may be the key of a subtype, gives 1 if the data says that it is not.

    `persons.employer_id` refers to `parties`, and yet `persons.id` may be a party's id too. A
    reference that is named for its table, such as `orders.customer_id`, leaves no such doubt.
    """
    for (table, column), end in ((one, other), (other, one)):
        if _keys((table, column), catalog) != [table]:
            continue
        referred = _identifies(end, catalog)
        roles = [
            (table.column(key.columns[0]), catalog.by_id[key.to_table], key.to_columns[0])
            for key in table.foreign_keys
            if (key.to_table, key.to_columns[0].lower()) in referred
            and key.to_table in catalog.by_id
        ]
        if roles and not any(role and _is_named_for(role, parent) for role, parent, _ in roles):
            _, parent, key_name = roles[0]
            ours, theirs = (quote_short(each.name, catalog.dialect) for each in (table, parent))
            a, b = (quote(name, catalog.dialect) for name in (column.name, key_name))
            return (
                f"select count(*) from (select 1 as hit from {ours} as l where not exists "
                f"(select 1 from {theirs} as r where r.{b} = l.{a}) limit 1) as probed",
            )
    return ()


def _keys(end: TableColumn, catalog: Catalog) -> list[Table]:
    """The tables whose rows a column is declared to identify."""
    table, column = end
    referred = _identifies(end, catalog) - {(table.id, column.name.lower())}
    if referred:
        return [catalog.by_id[table_id] for table_id, _ in referred if table_id in catalog.by_id]
    primary = [name.lower() for name in table.unique_keys[0]] if table.unique_keys else []
    return [table] if primary == [column.name.lower()] else []


def _contradicts(one: TableColumn, other: TableColumn, catalog: Catalog) -> bool:
    """Whether two columns are declared to identify different things."""
    ours, theirs = _keys(one, catalog), _keys(other, catalog)
    name = one[1].name.lower()
    if not ours or not theirs or (name == other[1].name.lower() and name != "id"):
        return False
    if _is_named_for(one[1], other[0]) and theirs == [other[0]]:
        return False
    if _is_named_for(other[1], one[0]) and ours == [one[0]]:
        return False
    if any(_same_thing(a, b, catalog) for a in ours for b in theirs if a is not b):
        return False
    if ours == [one[0]] or theirs == [other[0]]:
        # A primary key may extend another table's, undeclared. Only a declared way refutes that.
        return bool(_declared_route(one, other, catalog))
    return True


def _is_named_for(column: Column, table: Table) -> bool:
    return normalized_name(column.name) == normalized_name(f"{entity(table.name)} id")


def _same_thing(one: Table, other: Table, catalog: Catalog) -> bool:
    """Whether two tables may hold the same keys, as a mart and its staging model do."""
    if entity(one.name) == entity(other.name):
        return True
    return not _declared(one, other) and (
        _feeds(one, other, catalog) or _feeds(other, one, catalog)
    )


def _feeds(parent: Table, child: Table, catalog: Catalog) -> bool:
    seen, parents = set[str](), set(child.parents)
    while parents := (parents & catalog.by_id.keys()) - seen:
        seen |= parents
        parents = {each for table_id in parents for each in catalog.by_id[table_id].parents}
    return parent.id in seen


def _declared_route(one: TableColumn, other: TableColumn, catalog: Catalog) -> str:
    """How the two tables are declared to join, if they are."""
    direct = " or ".join(_declared(one[0], other[0]))
    siblings = _sibling(one, other[0], catalog) or _sibling(other, one[0], catalog)
    return direct or siblings or _bridge(one[0], other[0], catalog)


def _sibling(end: TableColumn, table: Table, catalog: Catalog) -> str:
    """The join of a foreign key to a table's own column that refers to the same thing."""
    referred = _identifies(end, catalog)
    for key in table.foreign_keys:
        if (key.to_table, key.to_columns[0].lower()) in referred:
            return f"{end[0].name}.{end[1].name} = {table.name}.{key.columns[0]}"
    return ""


def _declared(one: Table, other: Table) -> list[str]:
    """The declared ways to join two tables, as conditions."""
    return [
        " and ".join(
            f"{child.name}.{source} = {parent.name}.{target}"
            for source, target in zip(key.columns, key.to_columns, strict=False)
        )
        for child, parent in ((one, other), (other, one))
        for key in child.foreign_keys
        if key.to_table == parent.id and one is not other
    ]


def _bridge(one: Table, other: Table, catalog: Catalog) -> str:
    """The declared way through a third table. One that both merely refer to is none."""
    for table in catalog.tables:
        if any(key.to_table in (one.id, other.id) for key in table.foreign_keys):
            first, second = _declared(one, table), _declared(table, other)
            if first and second:
                return f"{first[0]}, then {second[0]}"
    return ""


def _finding(one: TableColumn, other: TableColumn, catalog: Catalog, evidence: str = "") -> Finding:
    names = sorted(f"{table.name}.{column.name}" for table, column in (one, other))
    way = _declared_route(one, other, catalog) or " or ".join(_by_entity(one[0], other[0]))
    return Finding(
        KIND,
        f"Matching {names[0]} to {names[1]} contradicts the declared relationships.{evidence}",
        f"The declared join is {way}." if way else "Join on the declared foreign keys.",
        "=".join(names).lower(),
        level="error",
    )


def no_match_probe(one: TableColumn, other: TableColumn, dialect: str) -> str:
    """Gives 1 where two columns have no value in common."""
    left, right = (quote_short(table.name, dialect) for table, _ in (one, other))
    a, b = (quote(column.name, dialect) for _, column in (one, other))
    return (
        f"select 1 - count(*) from (select 1 as hit from {left} as l where l.{a} in "
        f"(select r.{b} from {right} as r) limit 1) as probed"
    )


CHECK = Check(KIND, find)
