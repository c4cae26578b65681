"""`--output`, from the command line and the API, on the shop."""

import csv
import json
import pickle
import subprocess
import sys
import zipfile
from datetime import date, datetime, timezone
from decimal import Decimal
from html.parser import HTMLParser

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from ssev_dbt import SsevError

BY_MONTH = """select date_trunc('month', ordered_at) as month, count(*) as orders
from orders group by 1 order by 1"""
HOSTILE = [
    "=1+1",
    "+1 555",
    "@SUM(A1)",
    " =1",
    "a;=1",
    "<r><t>x</t></r>",
    '<script>alert("x")</script>',
    "![x](y) | **b** `c` {% docs d %} &amp; https://example.test",
    'two\nlines, "quoted"',
    "Zürich 売上",
]


@pytest.fixture
def api(ssev):
    with ssev.api() as api:
        yield api


def many(count):
    return f"""select a.order_id * 1000 + b.order_id as id,
    cast(a.order_id / 8 as decimal(9, 3)) as d
    from orders as a cross join orders as b order by 1 limit {count}"""


def answer_to(api, sql, question="rows"):
    answer = api.verify(question, [sql])
    return answer if answer.status == "answered" else api.generate(question, pick=1, dry_run=True)


def hostile_answer(api):
    rows = ", ".join(f"({n}, '{text}')" for n, text in enumerate(HOSTILE))
    sql = f"""select v.t as "=<b>t", o.order_id * -2 as amount from (values {rows}) as v(n, t)
    join orders as o on o.order_id = v.n + 1 order by v.n"""
    return answer_to(api, sql, "<img src=x> *rows*")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.cells, self._in_cell = set(), [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "td":
            self._in_cell = True
            self.cells.append("")

    def handle_endtag(self, tag):
        self._in_cell &= tag != "td"

    def handle_data(self, data):
        if self._in_cell:
            self.cells[-1] += data


def test_generate_and_show_export_every_row(ssev, tmp_path):
    ssev.llm.reply("select order_id, status from orders order by 1")
    answer = ssev.ask("list the orders", "--name=listed", "--output", tmp_path / "a.JSON")
    expected = ssev.sql("select order_id, status from orders order by 1", read_only=True)
    assert answer["exported"] == str(tmp_path / "a.JSON")
    assert [list(row.values()) for row in json.loads((tmp_path / "a.JSON").read_text())] == expected

    assert "Exported" in ssev("show", "listed", "--output", tmp_path / "a.parquet").stdout
    assert [
        list(it.values()) for it in pq.read_table(tmp_path / "a.parquet").to_pylist()
    ] == expected


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("a.txt", "no format"),
        ("", "no format"),
        ("missing/a.csv", "no folder"),
        ("folder.csv", "not a regular file"),
        ("dbt_project.yml/a.csv", "Can't write"),
        ("x" * 300 + ".csv", "Can't write"),
        ("seeds/raw_orders.csv", "own files"),
    ],
)
def test_a_bad_path_is_refused_before_any_model_call(ssev, path, cause):
    (ssev.root / "folder.csv").mkdir()
    before = ssev.files()
    assert cause in ssev.ask("orders", "--output", ssev.root / path, code=2)["error"]
    assert not ssev.prompts and ssev.files() == before


def test_a_failed_export_keeps_the_old_file_and_the_saved_answer(ssev, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "a.xlsx").write_text("old")
    ssev.llm.reply("select order_id, repeat('x', order_id * 100) as note from orders order by 1")
    failure = ssev.ask("notes", "--name=notes", "--output", folder / "a.xlsx", code=2)
    assert "32,767" in failure["error"] and "show notes" in failure["hint"]
    assert [(it.name, it.read_text()) for it in folder.iterdir()] == [("a.xlsx", "old")]


def test_a_large_result_is_streamed_whole_or_refused(api, tmp_path):
    answer = answer_to(api, many(60_000))
    with pytest.raises(SsevError, match="60,000 rows"):
        api.export(answer, tmp_path / "a.html")
    assert not (tmp_path / "a.html").exists()

    table = pq.read_table(api.export(answer, tmp_path / "a.parquet"))
    assert table.schema.types == [pa.int64(), pa.decimal128(38, 3)]
    assert table.equals(answer.to_arrow())
    assert table["id"].to_pylist() == sorted(set(table["id"].to_pylist()))
    lines = api.export(answer, tmp_path / "a.csv").read_text().splitlines()
    assert lines[:2] == ["id,d", "1001,0.125"]
    assert len(lines) - 1 == len(table) == len(answer.to_pandas()) == 60_000


def test_types_are_kept(api, tmp_path):
    answer = answer_to(
        api,
        """select 9007199254740993 as id, 1.50 as price, date '2026-01-02' as day, true as paid,
        timestamptz '2026-01-02 03:00:00+02' as at, [1, 2] as list, '' as empty,
        cast(null as date) as never, '007' as code from orders limit 1""",
    )
    table = pq.read_table(api.export(answer, tmp_path / "a.parquet"))
    at = datetime(2026, 1, 2, 1, tzinfo=timezone.utc)
    values = [2**53 + 1, Decimal("1.50"), date(2026, 1, 2), True, at, [1, 2], "", None, "007"]
    assert list(table.to_pylist()[0].values()) == values
    assert table["never"].type == pa.date32()

    sheet = openpyxl.load_workbook(api.export(answer, tmp_path / "a.xlsx")).active
    cells = [cell.value for cell in sheet[2]]
    assert cells[:5] == [str(2**53 + 1), 1.5, datetime(2026, 1, 2), True, datetime(2026, 1, 2, 1)]
    assert cells[-1] == "007"
    assert api.export(answer, tmp_path / "a.csv").read_text().endswith(',"[1,2]","",,007\n')


def test_an_empty_result_has_its_columns_in_every_format(api, tmp_path):
    answer = answer_to(api, "select order_id, status from orders where order_id < 0")
    assert api.export(answer, tmp_path / "a.csv").read_text() == "order_id,status\n"
    assert json.loads(api.export(answer, tmp_path / "a.json").read_text()) == []
    table = pq.read_table(api.export(answer, tmp_path / "a.parquet"))
    assert table.schema.types == [pa.int64(), pa.string()]
    assert openpyxl.load_workbook(api.export(answer, tmp_path / "a.xlsx")).active.max_row == 1
    assert "0 rows" in api.export(answer, tmp_path / "a.html").read_text()
    with pytest.raises(SsevError, match="No chart"):
        api.export(answer, tmp_path / "a.png")


def test_no_cell_is_a_formula(api, tmp_path):
    answer = hostile_answer(api)
    with api.export(answer, tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[0] == "'=<b>t" and rows[0][1] == "-2"
    assert [row[0] for row in rows] == [f"'{text}" for text in HOSTILE[:4]] + HOSTILE[4:]

    book = api.export(answer, tmp_path / "a.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(book).active["A"]] == ["=<b>t", *HOSTILE]
    with zipfile.ZipFile(book) as parts:
        assert b"<f>" not in parts.read("xl/worksheets/sheet1.xml")


def test_no_cell_is_markup(api, tmp_path):
    answer = hostile_answer(api)
    page = Page(api.export(answer, tmp_path / "a.html").read_text(encoding="utf-8"))
    assert page.cells[::2] == HOSTILE
    assert "svg" in page.tags and not page.tags & {"script", "img", "a", "r", "link"}

    markdown = api.export(answer, tmp_path / "a.md").read_text(encoding="utf-8")
    page = Page(MarkdownIt("commonmark").enable("table").render(markdown))
    assert page.cells[::2] == [text.strip().replace("\n", "") for text in HOSTILE]
    assert not page.tags & {"script", "img", "a", "r", "em", "b"}


def test_a_page_a_notebook_and_an_image_show_the_answer(api, tmp_path):
    answer = answer_to(api, BY_MONTH, "orders by month")
    pages = [api.export(answer, tmp_path / name).read_text("utf-8") for name in ("a.md", "a.html")]
    for page in (*pages, answer._repr_html_()):
        assert "orders by month" in page and "unverified" in page and "date_trunc" in page
    assert "<svg" in answer._repr_html_()
    assert api.export(answer, tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert pickle.loads(pickle.dumps(answer)) == answer


@pytest.mark.parametrize("rows", [100, 12_000])
def test_a_masked_and_confined_export(ssev, tmp_path, rows):
    sql = f"select c.email, o.status from customers as c cross join orders as o limit {rows}"
    (ssev.root / "out").symlink_to(tmp_path)
    with ssev.api(masked=True, confined=True) as api:
        answer = answer_to(api, sql)
        text = api.export(answer, "a.csv").read_text()
        assert "@" not in text and "completed" in text and text.count("\n") == rows + 1
        assert "@example" not in str(answer.to_arrow().to_pylist()) + answer._repr_html_()
        for path in ("a.csv", "../b.csv", "out/b.csv", tmp_path / "b.csv"):
            with pytest.raises(SsevError, match=r"outside|already exists"):
                api.export(answer, path)


def test_a_split_is_not_exported(api, tmp_path):
    queries = ["select count(*) from orders", "select count(*) from customers"]
    answer = api.verify("how many", queries, output=tmp_path / "a.csv")
    assert answer.status == "split" and not (tmp_path / "a.csv").exists()
    with pytest.raises(SsevError, match="Pick"):
        answer.to_arrow()


def test_printing_an_answer_loads_no_export_library():
    code = "import sys, ssev_dbt.api.client, ssev_dbt.output.answer_report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"plotext", "vl_convert", "pyarrow", "xlsxwriter"} & set(loaded)


@pytest.mark.parametrize("rows", [700, 15_000])
def test_names_late_in_a_masked_result_are_masked(ssev, rows):
    sql = f"""select case when row_number() over () > {rows - 100}
    then 'Maria Gonzalez' else 'open' end
    || left(a.status, 0) as state from orders as a cross join orders as b limit {rows}"""
    with ssev.api(masked=True) as api:
        cells = answer_to(api, sql).to_arrow()["state"].to_pylist()
    assert len(cells) == rows and "Maria Gonzalez" not in cells
