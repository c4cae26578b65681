"""Our prompts against one plain prompt of DDL and three sample rows, answered by the same model.

The questions are drawn at random from defog's, on Postgres. Every other database is a dbt project
with no docs and no keys. `--project` adds a built DuckDB project with a file of its own questions,
and `--bundled` one of those in data/projects.
All questions are asked at once, so an endpoint that answers in batches is not held up.

Usage: python -m benchmarks.prompts DATA_FOLDER WORK_FOLDER BASE_URL
           [--count 60] [--skip 0] [--project FOLDER QUESTIONS | --bundled NAME]
           [--model M] [--plain-model M]
"""

import argparse
import gzip
import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import product
from pathlib import Path

import duckdb
import psycopg2
import yaml
from openai import OpenAI

from benchmarks.datasets import defog_catalogs, defog_questions
from benchmarks.harness import QUIET
from ssev_dbt import Ssev
from ssev_dbt.llm.reply import read_reply
from ssev_dbt.project.runner import find_dbt
from tests.support.engines import postgres_connection, postgres_server

BUNDLED = Path(__file__).parent / "data" / "projects"
WAIT_SECONDS = 3600
KEYS = """
select conrelid::regclass::text, own.attname, contype, confrelid::regclass::text, other.attname
from pg_constraint
join pg_attribute as own on own.attrelid = conrelid and own.attnum = conkey[1]
left join pg_attribute as other on other.attrelid = confrelid and other.attnum = confkey[1]
where contype in ('p', 'f') and cardinality(conkey) = 1 and connamespace = 'public'::regnamespace
"""


@dataclass
class Project:
    folder: Path
    dialect: str
    run: Callable[[str], list[tuple]]
    relations: list[str]  # those that the plain prompt shows
    questions: list[tuple[str, tuple[str, ...]]]  # each with its right queries


def defog_project(data, work, server, db_id, documented, questions) -> Project:
    postgres_connection(server).cursor().execute(f"create database {db_id}")
    target = server | {"dbname": db_id}
    script = (data / "defog" / "databases" / f"{db_id}.sql").read_text(encoding="utf-8")
    postgres_connection(target).cursor().execute(script)

    def run(sql):
        with closing(postgres_connection(target)) as connection, connection.cursor() as cursor:
            connection.readonly = True
            cursor.execute(sql)
            return cursor.fetchall()

    tests = {}
    for table, column, kind, parent, key in run(KEYS):
        arguments = {"to": f"source('{db_id}', '{parent}')", "field": key}
        test = "unique" if kind == "p" else {"relationships": {"arguments": arguments}}
        tests.setdefault((table, column), []).append(test)
    tables = []
    for table in defog_catalogs(data)[db_id].tables:
        columns = [
            {
                "name": column.name,
                "description": column.description,
                "data_tests": tests.get((table.name, column.name), []),
            }
            for column in table.columns
        ]
        tables.append({"name": table.name, "columns": columns if documented else []})
    files = {
        "dbt_project.yml": {"name": "defog", "profile": "defog"},
        "profiles.yml": {"defog": {"target": "dev", "outputs": {"dev": target}}},
        "models/sources.yml": {"sources": [{"name": db_id, "schema": "public", "tables": tables}]},
    }
    (work / db_id / "models").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (work / db_id / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    asked = [(f"{each.question} {each.instructions}".strip(), each.golds) for each in questions]
    relations = [f"public.{table['name']}" for table in tables]
    return Project(work / db_id, "PostgreSQL", run, relations, asked)


def duckdb_project(folder: Path, questions: list[dict], work: Path) -> Project:
    # Our own copy of the file, as one process can't open it with two configurations.
    [database] = folder.glob("*.duckdb")
    copy = shutil.copy(database, work)
    nodes = json.loads((folder / "target" / "manifest.json").read_bytes())["nodes"].values()
    models = {n["name"]: n["relation_name"] for n in nodes if n["resource_type"] == "model"}

    def run(sql):
        config = {"autoinstall_known_extensions": False}
        with duckdb.connect(copy, read_only=True, config=config) as connection:
            return connection.execute(sql).fetchall()

    def compiled(sql):
        return re.sub(r"\{\{ *ref\('(\w+)'\) *\}\}", lambda ref: models[ref[1]], sql)

    relations = [name.replace('"', "").split(".", 1)[1] for name in models.values() if name]
    asked = [(each["question"], (compiled(each["sql"]),)) for each in questions]
    return Project(folder, "DuckDB", run, sorted(relations), asked)


def built(name: str, work: Path) -> tuple[Path, Path]:
    """A copy of a bundled project with its data and models built, and its questions."""
    folder = Path(shutil.copytree(BUNDLED / name, work / "bundled" / name))
    with duckdb.connect(folder / f"{name}.duckdb") as connection:
        connection.execute(gzip.decompress((folder / "raw.sql.gz").read_bytes()).decode())
    subprocess.run([find_dbt(), "run", "--quiet"], cwd=folder, check=True)
    return folder, folder / "questions.yml"


def plain_schema(project: Project) -> str:
    parts = []
    for relation in project.relations:
        schema, name = relation.split(".")
        columns = project.run(
            "select column_name, data_type from information_schema.columns "
            f"where table_schema = '{schema}' and table_name = '{name}' order by ordinal_position"
        )
        if columns:
            rows = project.run(f"select * from {relation} limit 3")
            ddl = f"CREATE TABLE {relation} ({', '.join(' '.join(c) for c in columns)});"
            samples = ("-- " + ", ".join(str(cell)[:60] for cell in row) for row in rows)
            parts.append("\n".join([ddl, *samples]))
    return "\n\n".join(parts)


def comparable(cell) -> str:
    if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        return f"{float(cell):.2f}"
    if isinstance(cell, datetime) and not (cell.hour or cell.minute or cell.second):
        cell = cell.date()
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def is_right(project: Project, golds: tuple[str, ...], sql: str | None) -> bool:
    """Some of its columns give a gold's rows, as defog scores it. Row order is not compared."""

    def rows(text):
        try:
            return [tuple(map(comparable, row)) for row in project.run(text)]
        except (psycopg2.Error, duckdb.Error):
            return None

    given = rows(sql) if sql else None
    for gold in map(rows, golds) if given is not None else ():
        if gold is None or len(gold) != len(given):
            continue
        columns = list(zip(*given, strict=True))
        matches = [
            [column for column in columns if Counter(column) == Counter(wanted)]
            for wanted in zip(*gold, strict=True)
        ]
        if any(Counter(zip(*pick, strict=True)) == Counter(gold) for pick in product(*matches)):
            return True
    return False


def measure(project: Project, ssev: Ssev, schema: str, question: str, golds, args) -> dict:
    task = f"Write one {project.dialect} query, in a ```sql block, that answers the question."
    message = {"role": "user", "content": f"{schema}\n\n{task}\n\nQuestion: {question}"}
    client = OpenAI(base_url=args.base_url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
    with ThreadPoolExecutor(1) as apart:
        reply = apart.submit(
            client.chat.completions.create,
            model=args.plain_model or args.model,
            messages=[message],
            timeout=WAIT_SECONDS,
        )
        answer = ssev.generate(question, dry_run=True)
        plain_sql = read_reply(reply.result().choices[0].message.content).sql
    return {
        "project": project.folder.name,
        "question": question,
        "gold": golds[0],
        "plain_sql": plain_sql,
        "plain_right": is_right(project, golds, plain_sql),
        "sql": answer.sql,
        "right": is_right(project, golds, answer.sql),
        "confidence": answer.confidence,
        "warnings": [*answer.warnings, *answer.ambiguities, answer.reason],
        "calls": answer.usage.calls,
    }


def report(label: str, results: list[dict]) -> None:
    high = [each["right"] for each in results if each["confidence"] == "high"]
    cells = (
        label,
        len(results),
        sum(not each["plain_right"] for each in results),
        sum(not each["right"] for each in results),
        f"{sum(high)} of {len(high)}",
        f"{sum(each['calls'] for each in results) / len(results):.2f}",
    )
    print(f"| {' | '.join(map(str, cells))} |")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("base_url")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--project", type=Path, nargs=2, metavar=("FOLDER", "QUESTIONS"))
    parser.add_argument("--bundled", choices=sorted(path.name for path in BUNDLED.iterdir()))
    parser.add_argument("--model", default="model")
    parser.add_argument("--plain-model", help="another name for the same model")
    args = parser.parse_args()
    os.environ.update(QUIET)
    args.work.mkdir(parents=True, exist_ok=True)
    questions = defog_questions(args.data)
    databases = sorted({question.db_id for question in questions})
    random.Random(0).shuffle(questions)
    drawn = questions[args.skip :][: args.count]

    with ExitStack() as held:
        server, projects = held.enter_context(postgres_server()), []
        for number, db_id in enumerate(databases):
            if own := [question for question in drawn if question.db_id == db_id]:
                documented = number % 2 == 1
                projects.append(defog_project(args.data, args.work, server, db_id, documented, own))
        if args.project or args.bundled:
            folder, file = args.project or built(args.bundled, args.work)
            own = yaml.safe_load(file.read_text(encoding="utf-8"))["questions"]
            projects.append(duckdb_project(folder, own, args.work))
        pool, pending = held.enter_context(ThreadPoolExecutor(200)), []
        for project in projects:
            settings = {"base_url": args.base_url, "models": [args.model]}
            ssev = Ssev(project.folder, profiles_dir=project.folder, **settings, model_timeout=3600)
            held.callback(ssev.close)
            ssev.context(project.questions[0][0])  # so that the threads find it parsed
            schema = plain_schema(project)
            pending += [
                pool.submit(measure, project, ssev, schema, *asked, args)
                for asked in project.questions
            ]
        results = [future.result() for future in pending]

    (args.work / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")
    print("| Set | Questions | Plain: wrong | Ours: wrong | high is right | Calls |")
    print("|---" * 6 + "|")
    sets = {
        "defog": [each for each in results if each["project"] in databases],
        "project": [each for each in results if each["project"] not in databases],
        "all": results,
    }
    for label, part in sets.items():
        if part:
            report(label, part)


if __name__ == "__main__":
    main()
