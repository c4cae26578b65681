"""How many unmarked personal columns reach a prompt, and how many harmless ones still do.

    python -m benchmarks.privacy [SET...]

The sets in benchmarks/data are invented and model-labelled. Each table is built on DuckDB with
no marks. A column counts as sent if a value of it is in the sample rows, in its value list or
range, or in the result of an agent's `select *`.
"""

import argparse
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from ssev_dbt.context.privacy.error_mask import MASK
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.dialects import literal, quote
from tests.support.lab import Lab, model

DATA = Path(__file__).with_name("data")
SETS = ("personal_a", "personal_b")


@dataclass
class Tally:
    personal: int = 0
    harmless: int = 0
    leaked: list[str] = field(default_factory=list)
    leaked_unsampled: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)


def measure(name, folder):
    tables = yaml.safe_load((DATA / f"{name}.yml").read_text(encoding="utf-8"))
    tally = Tally()
    with closing(Lab(folder)) as lab:
        lab.execute(";".join(map(_create, tables)))
        command = lab.command(*(model(table["table"]) for table in tables))
        for table in tables:
            query = command.guard.admit(f"select * from {quote(table['table'], 'duckdb')}")
            result = command.session.run(query)
            # As when a query reads a table that no prompt has shown.
            unsampled = _unmasked(Privacy(command.catalog, Settings(), Cache(None)), query, result)
            sent = _in_prompt(command, table["table"]) | _unmasked(command.privacy, query, result)
            for column in table["columns"]:
                label = f"{table['table']}.{column['name']}: {column['values'][:4]}"
                tally.personal += column["personal"]
                tally.harmless += not column["personal"]
                if column["personal"] and column["name"] in unsampled:
                    tally.leaked_unsampled.append(label)
                if column["personal"] == (column["name"] in sent):
                    (tally.leaked if column["personal"] else tally.withheld).append(label)
    return tally


def _create(table):
    selects = []
    for column in table["columns"]:
        texts = ["null" if v is None else literal(str(v), "duckdb") for v in column["values"]]
        cycled = f"[{', '.join(texts)}][n % {len(texts)} + 1]"
        selects.append(f"cast({cycled} as {column['type']}) as {quote(column['name'], 'duckdb')}")
    name, rows = quote(table["table"], "duckdb"), table["rows"]
    return f"create table {name} as select {', '.join(selects)} from range({rows}) t(n)"


def _in_prompt(command, name):
    table = command.table(name)
    values = command.values.of([table], "", budget=10**6)[table.id]
    header = values.sample.partition("\n")[0].removeprefix("-- Sample rows (").removesuffix("):")
    listed = {c for c, note in values.notes.items() if not note.startswith("values withheld")}
    return listed | set(header.split(", "))


def _unmasked(privacy, query, result):
    rows = privacy.mask_result(query, result).rows
    return {c for n, c in enumerate(result.columns) if any(r[n] not in (MASK, None) for r in rows)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--misses", action="store_true", help="list the columns judged wrongly")
    arguments = parser.parse_args()
    print("| Set | Personal columns | Sent | Sent from a table not sampled | Harmless | Shown |")
    print("|---" * 6 + "|")
    for name in arguments.sets:
        with tempfile.TemporaryDirectory() as folder:
            tally = measure(name, Path(folder))
        print(
            f"| {name} | {tally.personal} | {len(tally.leaked)} | {len(tally.leaked_unsampled)}"
            f" | {tally.harmless} | {tally.harmless - len(tally.withheld)} |"
        )
        if arguments.misses:
            for cause in ("leaked", "leaked_unsampled", "withheld"):
                print(*(f"{cause}: {label}" for label in getattr(tally, cause)), sep="\n")


if __name__ == "__main__":
    main()
