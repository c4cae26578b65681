"""A DuckDB dbt project of any size, with varied names and docs."""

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


def model_names(count: int) -> list[str]:
    names = ["_".join(words) for words in product(*map(str.split, (AREAS, THINGS, SHAPES)))]
    return random.Random(1).sample(names, count)


def build_project(folder: Path, count: int) -> None:
    """The tables are made directly, since `dbt build` would take an hour at the largest size."""
    chance, names = random.Random(2), model_names(count)
    (folder / "models").mkdir(parents=True)
    settings = {"autoinstall_known_extensions": False}
    target = {"type": "duckdb", "path": "data.duckdb", "config_options": settings}
    _dump(folder / "profiles.yml", {"big": {"target": "dev", "outputs": {"dev": target}}})
    _dump(folder / "dbt_project.yml", {"name": "big", "version": "1.0", "profile": "big"})
    with duckdb.connect(folder / "data.duckdb", config=settings) as database:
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
