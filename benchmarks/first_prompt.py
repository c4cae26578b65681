"""The real first prompt, with all of Spider's tables as one dbt project on SQLite.

The nine databases that we have give their rows. The other tables are empty.

Usage: python -m benchmarks.first_prompt DATA_FOLDER
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import mean

from benchmarks import datasets
from benchmarks.harness import QUIET, spider_rows
from benchmarks.retrieval import cases, one_project
from ssev_dbt import Ssev
from ssev_dbt.core.catalog import Catalog


def write_database(data: Path, catalog: Catalog, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        for table in catalog.tables:
            columns = ", ".join(f'"{column.name}" {column.type}' for column in table.columns)
            database.execute(f'create table "{table.name}" ({columns})')
            _, db_id, original = table.refs[0]
            if datasets.spider_database(data, db_id).exists():
                marks = ", ".join("?" * len(table.columns))
                rows = spider_rows(data, db_id, f'select * from "{original}"')
                database.executemany(f'insert into "{table.name}" values ({marks})', rows)


def main(folder: str) -> None:
    os.environ.update(QUIET)
    data = Path(folder)
    catalogs = datasets.spider_catalogs(data)
    catalog = one_project(catalogs)
    hits, sizes = [], []
    with tempfile.TemporaryDirectory() as work:
        write_database(data, catalog, database := Path(work) / "spider.sqlite")
        project = datasets.sqlite_project(catalog, database)
        with Ssev(project, profiles_dir=project, effort="single") as ssev:
            for question, [gold] in cases(datasets.spider_questions(data), catalogs):
                context = ssev.context(question)
                hits.append({catalog.by_id[table].name for table in gold} <= set(context.tables))
                sizes.append(sum(len(part["content"]) for part in context.prompts[0].messages))
    print(f"{len(catalog.tables)} tables, {len(hits)} questions")
    print(f"Every gold table shown: {mean(hits):.1%}")
    print(f"Characters: {mean(sizes):,.0f} on average, {max(sizes):,} at most")


if __name__ == "__main__":
    main(*sys.argv[1:])
