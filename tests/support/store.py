"""A tiny store whose tables are inlined constants, so that any engine serves it with no writes."""

import json
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.conditions import ProjectRules
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Metric, Table
from ssev_dbt.core.settings import Condition, Connection, Settings
from ssev_dbt.sql.dialects import dialect_for, literal, quote, stored_name
from ssev_dbt.sql.guard import Guard
from ssev_dbt.warehouse.warehouse import Warehouse

STATUSES = ("placed", "completed", "refunded", "lost")
# For each table: its columns, its key, its foreign keys and its rows.
TABLES = {
    "customers": (
        "id int, name text, city text, email text, referrer_id int",
        "id",
        {"referrer_id": "customers"},
        [
            (1, "Ada", "Zürich", "canary@example.test", None),
            (2, "Bo", "Oslo", "bo@example.test", 1),
            (3, "Cy", "Oslo", "cy@example.test", 1),
        ],
    ),
    "orders": (
        "id int, customer_id int, status text, amount int, ordered_at timestamp, due_on date",
        "id",
        {"customer_id": "customers"},
        [
            (1, 1, "completed", 10, "2024-01-05 09:00:00", "2024-01-31"),
            (2, 1, "refunded", 25, "2024-01-31 15:30:00", "2024-02-10"),
            (3, 2, "completed", 40, "2024-02-01 08:00:00", "2024-02-11"),
        ],
    ),
    "order_items": (
        "id int, order_id int, product_id int, quantity int",
        "id",
        {"order_id": "orders", "product_id": "products"},
        [
            (1, 1, 1, 2),
            (2, 1, 2, 1),
            (3, 1, 3, 4),
            (4, 2, 1, 1),
            (5, 2, 2, 1),
            (6, 3, 1, 2),
            (7, 3, 3, 6),
        ],
    ),
    "products": (
        "id int, title text, price int, `ListPrice` int",
        "id",
        {},
        [(1, "Tea", 4, 5), (2, "Jam", 6, 7), (3, "Oats", 2, 3)],
    ),
    "payments": (
        "order_id int, method text, paid int",
        "",
        {"order_id": "orders"},
        [(1, "card", 5), (1, "card", 5), (2, "cash", 25), (3, "card", 40)],
    ),
    "shipments": ("order_id int, carrier text", "", {}, [(1, "Post"), (2, "Post"), (None, "Van")]),
    "routes": ("carrier text, distance int", "carrier", {}, [("Post", 12), ("Van", 30)]),
    "invoices": (
        "id int, currency text, fee int, amount_cents int, weight text, issued_on date",
        "id",
        {},
        [
            (1, "EUR", 1, 1000, "9", "2023-01-10"),
            (2, "EUR", 2, 2000, "100", "2023-02-10"),
            (3, "EUR", 3, 3000, "250", "2023-03-10"),
            (4, "EUR", 4, 4000, "70", "2023-06-10"),
            (5, "EUR", 5, 5000, "12", "2023-06-20"),
            (6, "GBP", 6, 6000, "30", "2023-11-10"),
            (7, "GBP", 7, 7000, "80", "2024-01-20"),
        ],
    ),
    "balances": (
        "account_id int, balance_date date, closing_balance int, balance_change int",
        "",
        {},
        [
            (account, f"2024-01-0{day}", account * 10 + day * 3 - 3, day)
            for account in (1, 2)
            for day in (1, 2, 3)
        ],
    ),
    "quotes": (
        "office int, sent int, won int, win_pct int",
        "",
        {},
        [(1, 2, 1, 50), (2, 10, 1, 10)],
    ),
    "members": (
        "id int, plan text, sponsor_id int",
        "id",
        {},
        [(1, "basic", 1), (2, "gold", 2), (3, "silver", None), (4, None, 2)],
    ),
    "visits": (
        "id int, member_id int, minutes int, deleted_at timestamp",
        "id",
        {"member_id": "members"},
        [(1, 1, 30, "2024-03-01 10:00:00"), (2, 1, 45, None), (3, 2, 60, None)],
    ),
    "leases": (
        "id int, start_date date, end_date date",
        "id",
        {},
        [
            (1, "2024-01-01", "2024-01-11"),
            (2, "2024-02-01", "2024-02-21"),
            (3, "2024-03-01", "9999-12-31"),
        ],
    ),
    "rentals": (
        "id int, desk text, fee int",
        "",
        {},
        [(1, "Oslo", 5), (2, "QA", 90), (3, "Bern", 7)],
    ),
    "tutors": ("id int, name text", "id", {}, [(1, "Al"), (2, "Al"), (3, "Di"), (4, "Ed")]),
    "lessons": (
        "id int, tutor_id int, venue text, score int, minutes int, pupils int",
        "id",
        {"tutor_id": "tutors"},
        [
            (1, 1, "online", 5, 30, 2),
            (2, 1, "Online ", -1, 45, 3),
            (3, 2, "online", 2, 60, 999),
            (4, 3, "school", 4, None, 4),
        ],
    ),
    "raw_lessons": (
        "lesson_id int, pupils int, loaded_at date",
        "",
        {},
        [(1, 2, "2024-01-01"), (1, 2, "2024-01-02"), (2, 2, "2024-01-02")],
    ),
    "rosters": (
        "team_id int, month_start date, on_books int, hired int",
        "",
        {},
        [(team, f"2024-0{month}-01", team + month, 1) for team in (1, 2) for month in (1, 2)],
    ),
    "accounts": ("id int, is_test int", "id", {}, [(1, 0), (2, 1), (3, None)]),
    "plan_history": (
        "plan text, fee int, dbt_valid_from date, dbt_valid_to date",
        "",
        {},
        [
            ("basic", 10, "2023-01-01", "2024-01-01"),
            ("basic", 15, "2024-01-01", None),
            ("gold", 20, "2023-01-01", None),
        ],
    ),
}
DOCS = {
    "lessons.score": "From 1 to 5; -1 when skipped.",
    "rentals.fee": "In euros.",
    "rosters.on_books": "Number of staff at month end.",
    "rosters.hired": "Headcount added in the month.",
}

SEMANTIC_MANIFEST = Path(__file__).with_name("store_metrics.json").read_text(encoding="utf-8")
BIG_TICKET = Settings(
    terms={"big ticket": "an order of 25 or more"},
    conditions=(
        Condition("big ticket: an order of 25 or more", "orders", "amount >= 25", ("big ticket",)),
    ),
)


def store_catalog(dialect):
    staged = Table(
        id="model.store.stg_rentals",
        name="stg_rentals",
        refs=(("ref", "stg_rentals"),),
        columns=tuple(
            Column(stored_name(name, dialect, quoted=False), "int") for name in ("rental_id", "fee")
        ),
        parents=("model.store.rentals",),
        code="select id as rental_id, fee from {{ ref('rentals') }} where desk <> 'QA'",
    )
    tables = (*(_table(name, dialect) for name in TABLES), staged)
    takings = Metric("takings", "the amount of completed orders", tables=("model.store.orders",))
    return Catalog(dialect, tables, metrics=(takings,), semantic_manifest=SEMANTIC_MANIFEST)


def _table(name, dialect):
    spec, key, references, rows = TABLES[name]
    columns = []
    for written, kind in map(str.split, spec.split(", ")):
        stored = stored_name(written.strip("`"), dialect, quoted="`" in written)
        docs = DOCS.get(f"{name}.{written}", "")
        column = Column(stored, kind, docs, not_null=written == key, personal=written == "email")
        columns.append(replace(column, accepted_values=STATUSES) if written == "status" else column)
    selects = (
        ", ".join(
            f"{_constant(value, column.type, dialect)} as {quote(column.name, dialect)}"
            for value, column in zip(row, columns, strict=True)
        )
        for row in rows
    )
    return Table(
        id=f"model.store.{name}",
        name=name,
        refs=(("ref", name),),
        columns=tuple(columns),
        unique_keys=((key,),) if key else (),
        foreign_keys=tuple(
            ForeignKey((column,), f"model.store.{to}", ("id",)) for column, to in references.items()
        ),
        code=" union all ".join(f"select {select}" for select in selects),
    )


def _constant(value, kind, dialect):
    if kind == "int":
        nullable = "Nullable(Int32)" if dialect == "clickhouse" else "int"
        return f"cast(null as {nullable})" if value is None else str(value)
    if value is None:
        return "null" if kind == "text" or dialect == "clickhouse" else f"cast(null as {kind})"
    text = literal(value, dialect)
    return text if kind == "text" or dialect == "sqlite" else f"cast({text} as {kind})"


class Store:
    def __init__(self, session, catalog):
        self.session = session
        self.guard = Guard(catalog)
        privacy = Privacy(catalog, Settings(), Cache(None))
        values = session and Values(self.guard, session, privacy, Cache(None), "", Settings())
        rules = ProjectRules(BIG_TICKET, self.guard, answering=True)
        self.checker = Checker(self.guard, session, values, privacy, rules)

    def run(self, sql):
        query = self.guard.admit(sql)
        return query, self.session and self.session.run(query)

    def check(self, sql, question="", understood=None):
        return self.checker.check(*self.run(sql), question, understood=understood)

    def found(self, sql, question=""):
        return [f"{finding.kind}:{finding.subject}" for finding in self.check(sql, question)]


@contextmanager
def open_warehouse(target, folder):
    profiles = {"store": {"target": "dev", "outputs": {"dev": target}}}
    (folder / "profiles.yml").write_text(json.dumps(profiles))
    (folder / "dbt_project.yml").write_text("name: store\nprofile: store\n")
    connection = Connection(target["type"], str(folder), str(folder), "store", "dev")
    warehouse = Warehouse(connection, Settings())
    try:
        yield warehouse, store_catalog(dialect_for(target["type"]))
    finally:
        warehouse.close()
