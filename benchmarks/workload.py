"""The projects that the speed benchmarks run on, and what they ask of each."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.synthetic import build_large_tables, build_project, dbt, model_names

PROGRAM = [sys.executable, "-m", "ssev_dbt"]
MODEL = "speed_totals"  # added to each project, for the commands that take a model
CHANGE = "Add the number of rows as row_count"
ROWS = 10_000_000


@dataclass
class Workload:
    title: str
    root: Path
    table: str
    group: str
    amount: str
    asked: int = 0
    skipped: frozenset[str] = frozenset()  # commands

    @property
    def sql(self) -> str:
        total = f"sum({self.amount}) as total"
        return f"select {self.group}, {total} from {self.table} group by {self.group}"

    @property
    def dbt_sql(self) -> str:
        return self.sql.replace(f"from {self.table}", f"from {{{{ ref('{self.table}') }}}}")

    def question(self) -> str:
        self.asked += 1
        words = f"{self.amount} by {self.group} for {self.table}".replace("_", " ")
        return f"Total {words.removeprefix('total ')}, take {self.asked}"

    def new_name(self) -> str:
        self.asked += 1
        return f"answer_{self.asked}"

    def reply(self, request) -> str:
        edited = self.dbt_sql.replace(" from ", ", count(*) as row_count from ")
        return f"```sql\n{edited if CHANGE in request.prompt else self.sql}\n```"

    @contextmanager
    def restored(self, *names: str) -> Iterator[None]:
        """Afterwards, deletes the answers that were written, and those of `names` that are new."""
        new = [self.root / name for name in names if not (self.root / name).exists()]
        try:
            yield
        finally:
            for path in (*new, *self.root.glob("analys*/answer*")):
                path.unlink(missing_ok=True)


def workload(folder: Path, name: str, project: Sequence[str] = ()) -> Workload:
    """`name` is a number of models, `rows`, or else that of `project`, as in benchmarks.speed."""
    root = folder.resolve() / name
    if name.isdecimal():
        work = Workload(
            f"{int(name):,} models", root, model_names(int(name))[-1], "channel", "total"
        )
    elif name == "rows":
        work = Workload(f"{ROWS:,} rows", root, "orders", "status", "amount")
    else:
        work = Workload(name, root, *project[1:])
    if not root.exists():
        if name.isdecimal():
            build_project(root, int(name))
        elif name == "rows":
            build_large_tables(root, ROWS)
        else:
            shutil.copytree(project[0], root, symlinks=True)
    if not (model := root / "models" / f"{MODEL}.sql").exists():
        model.write_text(work.dbt_sql + "\n", encoding="utf-8")
        dbt(root, "run", "--select", MODEL)
    return work
