"""The formats of `--output`, their limits, and writing one in a single step."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ssev_dbt.core.answer import Answer
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import replacing
from ssev_dbt.output.export.whole_result import WholeResult, require
from ssev_dbt.warehouse.batches import Batch

PAGE_ROWS = 50_000


@dataclass(frozen=True)
class Format:
    library: str = ""  # from the export extra
    max_rows: int | None = None
    max_columns: int | None = None


FORMATS = {
    ".csv": Format(),
    ".json": Format(),
    ".parquet": Format("pyarrow"),
    ".xlsx": Format("xlsxwriter", 2**20 - 1, 2**14),
    ".md": Format(max_rows=PAGE_ROWS),
    ".html": Format(max_rows=PAGE_ROWS),
    ".svg": Format("vl_convert"),
    ".png": Format("vl_convert"),
}


def require_format(path: Path) -> None:
    if (suffix := path.suffix.lower()) not in FORMATS:
        hint = f"End the file's name in one of {', '.join(FORMATS)}."
        raise UsageError(f"The name {path.name!r} gives no format to export in.", hint)
    if library := FORMATS[suffix].library:
        require(library, f"A {suffix} file")


def export(answer: Answer, whole: WholeResult, path: Path) -> None:
    suffix = path.suffix.lower()
    _require_room(suffix, whole.held.row_count, len(whole.columns))
    batches: Generator[Batch, None, None] = whole.batches(suffix in (".csv", ".parquet"))
    with replacing(path) as staged, closing(batches):
        _write(suffix, answer, whole, _within_limits(suffix, batches), staged)


def _write(
    suffix: str, answer: Answer, whole: WholeResult, batches: Iterator[Batch], path: Path
) -> None:
    if suffix in (".csv", ".json"):
        from ssev_dbt.output.export.text import write_csv, write_json

        (write_csv if suffix == ".csv" else write_json)(batches, path)
    elif suffix == ".parquet":
        from ssev_dbt.output.export.arrow import write_parquet

        write_parquet(batches, path)
    elif suffix == ".xlsx":
        from ssev_dbt.output.export.excel import write_xlsx

        write_xlsx(batches, path)
    elif suffix in (".md", ".html"):
        from ssev_dbt.output.export.page import write_page

        write_page(f"page{suffix}.jinja", answer, whole.first_rows, batches, path)
    else:
        from ssev_dbt.output.charts.image import write_image

        write_image(answer.question, whole.first_rows, suffix, path)


def _within_limits(suffix: str, batches: Iterable[Batch]) -> Iterator[Batch]:
    """The data may have grown since its rows were counted."""
    rows = 0
    for batch in batches:
        rows += len(batch.rows)
        _require_room(suffix, rows, len(batch.columns))
        yield batch


def _require_room(suffix: str, rows: int, columns: int) -> None:
    limits = FORMATS[suffix]
    for size, most, what in (
        (rows, limits.max_rows, "rows"),
        (columns, limits.max_columns, "columns"),
    ):
        if most and size > most:
            raise UsageError(
                f"The result has {size:,} {what}, and a {suffix} file takes {most:,}.",
                "Use .csv or .parquet, or ask for less.",
            )
