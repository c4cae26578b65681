"""How long choosing tables takes in a fresh process: cold, warm, and after one model changes.

python -m benchmarks.retrieval_speed [MODELS...]
"""

import random
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import msgspec

from ssev_dbt.core.catalog import Catalog, Column, ForeignKey, Table

AREAS = "billing support freight clinic campus payroll energy media retail lending".split()  # noqa: SIM905
THINGS = "invoice ticket shipment visit course contract meter campaign store loan".split()  # noqa: SIM905
FACTS = "amount status count rate score region owner channel date duration".split()  # noqa: SIM905
QUESTION = "What was the total freight invoice amount by store region last month?"

# Every command loads the catalog and sqlglot anyway, so the clock starts after them.
TIMED = """
import sys, time
from pathlib import Path
import msgspec, sqlglot
from ssev_dbt.core.catalog import Catalog
folder = Path(sys.argv[1])
catalog = msgspec.msgpack.decode((folder / "catalog").read_bytes(), type=Catalog)
start, cpu = time.perf_counter(), time.process_time()
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder
embedder = Embedder()
retriever = Retriever(catalog, Settings(), embedder, Cache(folder))
retriever.choose(sys.argv[2])
first, cpu = time.perf_counter(), time.process_time() - cpu
retriever.choose(sys.argv[2])
print(first - start, cpu, time.perf_counter() - first, int(embedder.loaded))
"""


def model(number: int, edition: int = 0) -> Table:
    pick = random.Random(f"{number} {edition}")
    area, thing = pick.choice(AREAS), pick.choice(THINGS)
    columns = [
        Column(f"{owner}_{fact}", "text", f"The {fact} of the {owner} in {area} book {number}.")
        for owner, fact in pick.sample(list(product(THINGS, FACTS)), 27)
    ]
    keys = tuple(
        ForeignKey((f"{side}_id",), str(pick.randrange(number + 1)), ("id",)) for side in "ab"
    )
    return Table(
        str(number),
        f"{area}_{thing}_{number}",
        description=f"One row for each {thing} in {area}.",
        columns=(*(Column(name, "int") for name in ("id", "a_id", "b_id")), *columns),
        unique_keys=(("id",),),
        foreign_keys=keys,
    )


def timed(tables: list[Table], stamp: str, folder: Path) -> list[float]:
    catalog = Catalog("duckdb", tuple(tables), stamp=stamp)
    (folder / "catalog").write_bytes(msgspec.msgpack.encode(catalog))
    printed = subprocess.check_output([sys.executable, "-c", TIMED, str(folder), QUESTION])
    return [float(figure) for figure in printed.split()]


def main() -> None:
    print("| Models | Embeddings | Cold | One changed | Warm | Warm, CPU | Next question |")
    print("|---|---|---|---|---|---|---|")
    for count in map(int, sys.argv[1:] or (5, 500, 5000)):
        tables = [model(number) for number in range(count)]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            cold = timed(tables, "first", folder)[0]
            runs = [timed(tables, "first", folder) for _ in range(5)]
            *warm, embedded = map(median, zip(*runs, strict=True))
            changed = timed([model(0, edition=1), *tables[1:]], "second", folder)[0]
        seconds = " | ".join(f"{figure:.3f} s" for figure in (cold, changed, *warm))
        print(f"| {count:,} | {'used' if embedded else 'not used'} | {seconds} |", flush=True)


if __name__ == "__main__":
    main()
