"""Each report format keeps untrusted text as text."""

from pathlib import Path
from xml.etree import ElementTree

import yaml
from markdown_it import MarkdownIt

from ssev_dbt.cli.commands.check import command
from ssev_dbt.cli.commands.review import command as review
from ssev_dbt.output.ci.writers import format_report
from ssev_dbt.review.results import Cause, CheckReport, file_check

NASTY = "a|b <img src=x> [l](http://x.test) @team `c` 100%\n::error::\x1b[2J\x00\uffff ]]> 東京"
REPORT = CheckReport(
    ok=False,
    files=(
        file_check("a", "analyses/a,b:c.sql", [Cause("run", NASTY, "Correct it.")]),
        file_check("b", "analyses/b.sql", [Cause("run", "Too slow.", "Wait.", "incomplete")]),
        file_check("c", "analyses/c.sql", [Cause("hand_edit", "Edited.", "Approve.", "stale")]),
        file_check("d", "analyses/d.sql", []),
    ),
    counts={"failed": 1, "incomplete": 1, "skipped": 0, "stale": 1, "passed": 1},
    notes=(),
    offline=False,
    project_path="dbt",
)


def test_junit():
    suite = ElementTree.fromstring(format_report(REPORT, "junit").encode("ascii"))[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "1"]
    tags = [[child.tag for child in case] for case in suite]
    assert tags == [["failure"], ["error"], ["system-out"], []]
    assert "<img src=x>" in suite[0][0].get("message") and "]]> 東京" in suite[0][0].text


def test_github():
    *commands, last = format_report(REPORT, "github").splitlines()
    assert [line.split()[0] for line in commands] == ["::error", "::error", "::notice"]
    assert commands[0].startswith("::error file=dbt/analyses/a%2Cb%3Ac.sql,")
    assert "100%25%0A" in commands[0] and "\x1b" not in commands[0]
    assert last == "Checked 4 files: 1 failed, 1 incomplete, 1 stale, 1 passed."


def test_markdown():
    html = MarkdownIt("commonmark").enable("table").render(format_report(REPORT, "markdown"))
    assert html.count("<td>") == 12 and "a|b &lt;img" in html and "東京" in html
    assert not any(text in html for text in ("<img", "<a ", "<code", "@team", "http://"))


def test_markdown_fits_a_comment():
    many = CheckReport(False, REPORT.files * 2000, REPORT.counts, (), False, ".")
    comment = format_report(many, "markdown")
    assert len(comment) < 65_536 and "No room for" in comment


def test_annotations_start_at_the_repository(ssev):
    (ssev.root.parent / ".git").mkdir()
    assert "Nothing to check" in ssev("check").stdout
    ssev.write("analyses/bad.sql", "select from where")
    out = ssev("check", "--all", "--offline", "--format=github", code=1).stdout
    assert out.startswith("::error file=shop/analyses/bad.sql,")


def test_the_hooks_use_flags_that_exist():
    *hooks, of_review = yaml.safe_load(
        (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    )
    parsed = [command.make_context("check", hook["entry"].split()[2:]).params for hook in hooks]
    assert [(each["hook"], each["offline"]) for each in parsed] == [(True, False), (True, True)]
    assert review.make_context("review", of_review["entry"].split()[2:]).params["base"] == "HEAD"
