"""DuckDB dbt projects: of any number of models with varied names and docs, and of large tables."""

import random
import subprocess
import sys
from itertools import product
from pathlib import Path

import duckdb
import yaml

AREAS = (
    "sales billing support marketing logistics payroll inventory procurement web mobile partner "
    "fleet claims lending treasury clinic campus energy telecom studio legal retail travel factory"
)
THINGS = (
    "order invoice ticket campaign shipment contract device session refund lead vendor account "
    "policy booking asset visit quote licence incident survey"
)
SHAPES = "daily weekly history detail summary snapshot forecast events audit ledger scores"
TRAITS = (
    "gross net open closed first last planned actual peak mean local global manual automatic "
    "primary backup early late external internal"
)
MEASURES = {
    "amount": "decimal(12, 2)",
    "count": "integer",
    "rate": "double",
    "date": "date",
    "status": "varchar",
    "region": "varchar",
    "minutes": "integer",
}
CELLS = {"date": "date '2026-01-01' + n::int", "varchar": "['north', 'south', 'east'][n % 3 + 1]"}
COLUMNS, ROWS = 30, 200
SETTINGS = {"autoinstall_known_extensions": False}
LARGE_TABLES = {
    "customers": """select i as customer_id, 'r' || i % 20 as region, i % 50 = 0 as is_test,
        ['retail', 'trade'][1 + i % 2] as segment from range(100000) t(i)""",
    "products": "select i as product_id, 1 + i % 90 as price from range(2000) t(i)",
    "orders": """select i as order_id, hash(i) % 90000 as customer_id,
        hash(i, 1) % 2000 as product_id, ['paid', 'paid', 'sent', 'returned'][1 + i % 4] as status,
        (1 + i % 7)::integer as quantity, (i % 500)::decimal(9, 2) as amount,
        'T' || hash(i, 2) % 100000000 as tracking_code,
        date '2022-01-01' + (i % 1000)::integer as ordered_on from range({rows}) t(i)""",
    "refunds": "select i // 2 * 50 as order_id, 5 as refunded from range({rows} // 25) t(i)",
}


def model_names(count: int) -> list[str]:
    names = ["_".join(words) for words in product(*map(str.split, (AREAS, THINGS, SHAPES)))]
    return random.Random(1).sample(names, count)


def build_project(folder: Path, count: int) -> None:
    """The tables are made directly, since `dbt build` would take an hour at the largest size."""
    chance, names = random.Random(2), model_names(count)
    _start_project(folder)
    with duckdb.connect(folder / "data.duckdb", config=SETTINGS) as database:
        database.execute("begin")
        for position, name in enumerate(names):
            parent = chance.choice(names[:position]) if position else None
            pairs = chance.sample(list(product(TRAITS.split(), MEASURES)), COLUMNS - 4)
            cells = {"id": "n::int", "parent_id": "n::int", "channel": CELLS["varchar"]}
            cells |= {"total": "n * 1.5"} | {
                f"{trait}_{measure}": CELLS.get(MEASURES[measure], f"n::{MEASURES[measure]}")
                for trait, measure in pairs
            }
            listed = ",\n".join(f"    {cell} as {column}" for column, cell in cells.items())
            sql = f"select\n{listed}\nfrom range({ROWS}) t(n)\n"
            database.execute(f"create table {name} as {sql}")
            depends = f"-- depends_on: {{{{ ref('{parent}') }}}}\n" if parent else ""
            (folder / f"models/{name}.sql").write_text(depends + sql, encoding="utf-8")
            _dump(folder / f"models/{name}.yml", _docs(name, list(cells), parent, chance))
        database.execute("commit")
    dbt(folder, "parse")


def build_large_tables(folder: Path, rows: int) -> None:
    """With no docs and no tests, so that keys and joins have to be found in the data."""
    _start_project(folder)
    for name, sql in LARGE_TABLES.items():
        text = "{{ config(materialized='table') }}\n" + sql.format(rows=rows)
        (folder / f"models/{name}.sql").write_text(text, encoding="utf-8")
    dbt(folder, "run")


def _start_project(folder: Path) -> None:
    (folder / "models").mkdir(parents=True)
    target = {"type": "duckdb", "path": "data.duckdb", "config_options": SETTINGS}
    _dump(folder / "profiles.yml", {"big": {"target": "dev", "outputs": {"dev": target}}})
    _dump(folder / "dbt_project.yml", {"name": "big", "version": "1.0", "profile": "big"})


def dbt(folder: Path, *args: str) -> None:
    command = [Path(sys.executable).with_name("dbt"), *args, "--profiles-dir", folder]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def _docs(name: str, columns: list[str], parent: str | None, chance: random.Random) -> dict:
    area, thing, shape = name.split("_")
    documented = [
        {"name": column, "description": f"The {column.replace('_', ' ')} of the {thing}."}
        for column in columns
    ]
    if chance.random() < 0.5 and parent:
        arguments = {"to": f"ref('{parent}')", "field": "id"}
        documented[1]["data_tests"] = [{"relationships": {"arguments": arguments}}]
    description = f"One row per {thing} that the {area} team handles, kept as {shape}."
    entry = {"name": name, "description": description, "columns": documented}
    return {"version": 2, "models": [entry]}


def _dump(path: Path, content: dict) -> None:
    path.write_text(yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False), encoding="utf-8")
