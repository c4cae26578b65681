import csv
import io
import json

import pytest
import yaml

from ssev_dbt.core.errors import UsageError
from ssev_dbt.evaluate.questions import read_questions
from tests.support.command import fenced

CASES = [
    ('Größe, "net"; by day?', "select a, 'x;y'\nfrom \"T\""),
    ("How many orders?", "select count(*) from orders"),
]
ITEMS = [{"question": question, "sql": sql} for question, sql in CASES]


def sheet(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


PLAIN = sheet([("question", "sql"), *CASES])
FILES = {
    "plain.csv": PLAIN,
    "semicolons.CSV": "sep=;\r\n" + sheet([("Question", "SQL"), *CASES], delimiter=";"),
    "tabs.txt": sheet([("question", "sql"), *CASES], delimiter="\t", quoting=csv.QUOTE_ALL),
    "titled.csv": f"Our questions,\r\n,\r\n{PLAIN},\r\n\r\n",
    "wider.csv": sheet(
        [("", "Gold SQL", " Question ", "notes", ""), *((0, s, q, "n", "") for q, s in CASES)]
    ),
    "lines.jsonl": "\r\n\r\n".join(json.dumps(item, ensure_ascii=False) for item in ITEMS),
    "pretty.ndjson": "\n".join(json.dumps(item, indent=2) for item in ITEMS),
    "list.json": json.dumps([{"question": q, "query": s} for q, s in CASES], indent="\t"),
    "keyed.json": json.dumps({"questions": ITEMS}),
    "keyed.yml": yaml.safe_dump({"Questions": ITEMS}),
    "list.yaml": yaml.safe_dump(ITEMS),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_form_gives_the_same_questions(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert read_questions(tmp_path / name) == CASES


@pytest.mark.parametrize(
    ("name", "data", "says"),
    [
        ("q.csv", b"How many?,select 1\n", "no header row"),
        ("q.csv", b"question,sql\n", "holds no questions"),
        ("q.csv", b'question,sql\nA?,"select\n1"\nB?,\n', "Line 4 .* no `sql`"),
        ("q.csv", b"question,sql\nA?,select 1, 2\n", "Line 2 .* more cells"),
        ("q.csv", b"question,sql,,\nA?,select 1, 2,\n", "Line 2 .* more cells"),
        ("q.csv", b'question,sql\nA?,"select 1\nB?,select 2\n', "Line 2 .* not valid CSV"),
        ("q.csv", b"question,sql,SQL\nA?,select 1,select 2\n", "twice"),
        ("q.csv", PLAIN.encode("cp1252"), "CSV UTF-8"),
        ("q.xlsx", b"PK", "workbook"),
        ("q.jsonl", b'{"question": "A?", "sql": "select 1"}\n\n{"question": "B?"}', "Line 3"),
        ("q.jsonl", b'{"question": "A?", "sql": "select 1"}\n{"question', "line 2"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, data, says):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UsageError, match=says):
        read_questions(tmp_path / name)


def test_eval_scores_a_spreadsheet(ssev):
    ssev.llm.reply(fenced(CASES[1][1]))
    file = ssev.write("q.csv", "\ufeff" + sheet([("Question", "SQL"), CASES[1]], delimiter=";"))
    assert ssev.json("eval", file)["summary"]["correct"] == 1
