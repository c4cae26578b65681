"""The public data sets, read from the folder that a benchmark is given.

Spider 1.0 (Yu et al., 2018) is under CC BY-SA 4.0; defog's sql-eval and defog-data, Apache-2.0.
"""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import yaml
from msgspec.structs import replace

from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Relation, Table
from ssev_dbt.sql.dialects import quote


@dataclass(frozen=True)
class Question:
    db_id: str
    question: str
    golds: tuple[str, ...]  # any one of them is right
    replies: dict[str, str] = field(default_factory=dict)  # by the system that published them
    instructions: str = ""

    @property
    def gold(self) -> str:
        return self.golds[0]


def spider_questions(data: Path, split: str = "dev") -> list[Question]:
    lines = (data / "spider" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        Question(row["db_id"], row["question"], (row["gold"],), row.get("replies", {}))
        for row in map(json.loads, lines)
    ]


def spider_database(data: Path, db_id: str) -> Path:
    return data / "spider" / "databases" / f"{db_id}.sqlite"


def spider_catalogs(data: Path) -> dict[str, Catalog]:
    """By db_id. Table ids differ across databases, so that the catalogs can be merged."""
    schemas = json.loads((data / "spider" / "tables.json").read_text(encoding="utf-8"))
    return {schema["db_id"]: _spider_catalog(schema) for schema in schemas}


def _spider_catalog(schema: dict) -> Catalog:
    db_id, names = schema["db_id"], schema["table_names_original"]
    columns = schema["column_names_original"]
    ids = [f"source.spider.{db_id}.{name}" for name in names]
    tables = []
    for number, name in enumerate(names):
        own = [i for i, (owner, _) in enumerate(columns) if owner == number]
        key = tuple(columns[i][1] for i in own if i in schema["primary_keys"])
        tables.append(
            Table(
                id=ids[number],
                name=name,
                kind="source",
                refs=(("source", db_id, name),),
                relation=Relation("main", "main", name, f'main."{name}"'),
                columns=tuple(Column(columns[i][1], schema["column_types"][i]) for i in own),
                unique_keys=(key,) if key else (),
                foreign_keys=tuple(
                    ForeignKey((columns[i][1],), ids[columns[to][0]], (columns[to][1],))
                    for i, to in schema["foreign_keys"]
                    if i in own
                ),
            )
        )
    return Catalog("sqlite", tuple(t for t in tables if t.name != "sqlite_sequence"), stamp=db_id)


def spider_project(data: Path, db_id: str, folder: Path) -> Path:
    """Write a dbt-sqlite project over a copy of the database, with its profiles.yml in it."""
    folder.mkdir(parents=True, exist_ok=True)
    database = shutil.copyfile(spider_database(data, db_id), folder / f"{db_id}.sqlite")
    return sqlite_project(_with_real_keys(spider_catalogs(data)[db_id], database), database)


def sqlite_project(catalog: Catalog, database: Path) -> Path:
    """A dbt project in the database's folder, with the catalog's tables as one source."""
    folder, source = database.parent.resolve(), database.stem
    (folder / "models").mkdir(exist_ok=True)
    tables = [
        {
            "name": table.name,
            "columns": [_column_yaml(c, table, catalog, source) for c in table.columns],
        }
        for table in catalog.tables
    ]
    output = {
        "type": "sqlite",
        "threads": 1,
        "database": "database",
        "schema": "main",
        "schemas_and_paths": {"main": str(database.resolve())},
        "schema_directory": str(folder),
    }
    files = {
        "dbt_project.yml": {"name": "spider", "version": "1.0", "profile": "spider"},
        "profiles.yml": {"spider": {"target": "dev", "outputs": {"dev": output}}},
        "models/sources.yml": {
            "version": 2,
            "sources": [{"name": source, "schema": "main", "tables": tables}],
        },
    }
    for name, content in files.items():
        (folder / name).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return folder


def _with_real_keys(catalog: Catalog, database: Path) -> Catalog:
    """tables.json lists only the first column of a composite key, which alone is not unique."""
    listing = "select count(*) from pragma_table_info(?) where pk"
    with closing(sqlite3.connect(database)) as connection:
        tables = tuple(
            replace(table, unique_keys=())
            if connection.execute(listing, [table.name]).fetchone()[0] > 1
            else table
            for table in catalog.tables
        )
    return replace(catalog, tables=tables)


def _column_yaml(column: Column, table: Table, catalog: Catalog, source: str) -> dict:
    tests: list = ["unique"] if (column.name,) in table.unique_keys else []
    for key in dict.fromkeys(table.foreign_keys):
        if key.columns == (column.name,):
            name = catalog.by_id[key.to_table].name
            arguments = {"to": f"source('{source}', '{name}')", "field": key.to_columns[0]}
            tests.append({"relationships": {"arguments": arguments}})
    return {"name": column.name, **({"data_tests": tests} if tests else {})}


def defog_questions(data: Path, dialect: str = "postgres") -> list[Question]:
    questions = []
    for path in sorted((data / "defog" / "questions").glob(f"*_{dialect}.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                queries = re.findall(r"(?:'[^']*'|[^;])+", row["query"])
                golds = tuple(
                    g for query in queries if query.strip() for g in _expand(query.strip())
                )
                instructions = row.get("instructions") or ""
                if golds:
                    questions.append(
                        Question(row["db_name"], row["question"], golds, {}, instructions)
                    )
    return questions


def _expand(query: str) -> list[str]:
    """`{a, b}` means a, b or both, and a later `{}` repeats the choice."""
    braces = re.search(r"\{([^{}]+)\}", query)
    if not braces:
        return [query]
    options = [option.strip() for option in braces[1].split(",")]
    choices = (", ".join(c) for n in range(len(options)) for c in combinations(options, n + 1))
    return [
        gold
        for choice in choices
        for gold in _expand(query.replace(braces[0], choice, 1).replace("{}", choice))
    ]


def defog_catalogs(data: Path, dialect: str = "postgres") -> dict[str, Catalog]:
    """By database, with column descriptions. Names are in lower case, as Postgres keeps them."""
    catalogs = {}
    for path in sorted((data / "defog" / "databases").glob("*.json")):
        db_id = path.stem
        schema = db_id if dialect in ("bigquery", "mysql") else "public"
        tables = [
            Table(
                id=f"source.defog.{db_id}.{name.lower()}",
                name=name.lower(),
                kind="source",
                refs=(("source", db_id, name.lower()),),
                relation=Relation(
                    db_id, schema, name.lower(), f"{schema}.{quote(name.lower(), dialect)}"
                ),
                columns=tuple(
                    Column(
                        c["column_name"].lower(), c["data_type"], c.get("column_description") or ""
                    )
                    for c in columns
                ),
            )
            for name, columns in json.loads(path.read_text(encoding="utf-8"))[
                "table_metadata"
            ].items()
        ]
        catalogs[db_id] = Catalog(dialect, tuple(tables), stamp=db_id)
    return catalogs
