"""A review in each format, with hostile text wherever the project or the data can put it."""

import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from ssev_dbt import format_report
from ssev_dbt.output.ci.writers import without_log_commands
from ssev_dbt.review.report import (
    DataDiff,
    Dependent,
    ExampleRow,
    ModelFinding,
    ModelReview,
    Review,
)

TEXT = "# a|b\n```\n</details><img src=x> [l](http://x.test) @team\n ::error::x ##[error]\x1b\ud800"
FINDING = ModelFinding("fan_out", "doubt", TEXT, 7, TEXT, TEXT, TEXT, TEXT, (TEXT, "```"), TEXT)
DIFF = DataDiff(
    True,
    9,
    9,
    columns_changed={TEXT: 9},
    totals={TEXT: (10, 100)},
    categories={TEXT: {TEXT: (1, 2)}},
    examples=(ExampleRow(None, {TEXT: TEXT}),),
)
BELOW = (Dependent("exposure", TEXT, "moves"),)
MODEL = ModelReview(
    TEXT,
    "models/a b.sql",
    "partly",
    (FINDING,),
    DIFF,
    (TEXT,),
    "modified",
    BELOW,
    False,
    (FINDING,),
)
REVIEW = Review(True, (MODEL,), TEXT, (TEXT,), "dbt")


@pytest.mark.parametrize("name", ["json", "junit", "sarif", "markdown"])
def test_no_report_commands_the_runner(name):
    text = format_report(REVIEW, name).encode().decode()
    assert not re.search(r"^\s*::|##\[|\x1b", text, re.MULTILINE)


def test_nor_does_plain_text():
    assert without_log_commands("a::b\n  ::error::x ##[error]") == "a::b\n  : :error::x # #[error]"


def test_a_sum_of_ids_is_not_shown():
    diff = DataDiff(True, 9, 12, totals={"order_id": (45, 78), "amount": (10, 13)})
    review = Review(True, (ModelReview("orders", "orders.sql", "reviewed", (), diff),))
    comment = format_report(review, "markdown")
    assert "amount 10" in comment and "order_id" not in comment


def test_the_comment_as_rendered():
    html = MarkdownIt("commonmark").enable("table").render(format_report(REVIEW, "markdown"))
    assert html.count("<td>") == 8 and html.count("<h") == 1 and "+900.0%" in html
    assert html.count("<details>") == html.count("</details>") == 4
    prose = re.sub(r"<pre>.*?</pre>", "", html, flags=re.DOTALL)
    assert not any(text in prose for text in ("<img", "<a ", "<code", "@team", "http://"))


def test_a_large_comment_fits_and_keeps_its_error():
    error = ModelReview("z", "z.sql", "reviewed", (ModelFinding("run", "error", "It broke."),))
    comment = format_report(replace(REVIEW, models=(*[MODEL] * 900, error)), "markdown")
    assert len(comment) < 65_000 and "No room for" in comment
    assert "It broke." in comment.partition("<details>")[0]


@pytest.mark.parametrize(
    ("fail_on", "commands", "junit_tag", "levels"),
    [
        ((), ["warning", "notice", "notice"], "skipped", ["warning", "note"]),
        (("doubt",), ["error", "notice", "notice"], "failure", ["error", "note"]),
        (("change",), ["error", "warning", "notice"], "failure", ["error", "warning", "note"]),
    ],
)
def test_what_fails_the_run_fails_in_each_format(fail_on, commands, junit_tag, levels):
    review = replace(REVIEW, fail_on=fail_on)
    github = format_report(review, "github")
    assert re.findall(r"^::(\w+) file=dbt/models/a b.sql,", github, re.MULTILINE) == commands
    assert len(github.split("\n")) == 5 and "##[" not in github and ",line=7," in github
    assert ElementTree.fromstring(format_report(review, "junit"))[0][0][0].tag == junit_tag
    results = json.loads(format_report(review, "sarif"))["runs"][0]["results"]
    assert [result["level"] for result in results] == levels
    [found] = (result for result in results if result["ruleId"] == "fan_out")
    assert found["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "dbt/models/a%20b.sql"},
        "region": {"startLine": 7},
    }
    assert r"\[l\](" in found["message"]["text"]
