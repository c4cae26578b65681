"""The report of `check`, for a terminal and for CI. Paths and messages are escaped as text."""

import posixpath
import re
import textwrap
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rich.console import Console

from ssev_dbt.core.wording import counted, printable
from ssev_dbt.output.terminal import text
from ssev_dbt.review.results import FAILING, STATUSES, CheckReport, FileCheck

MAX_LISTED = 20  # with more files than this, those with no problem are only counted
_STYLES = {"failed": "bold red", "incomplete": "bold red", "passed": "green"}
MARKDOWN_CHARS = 60_000  # GitHub refuses a comment of over 65,536
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_JUNIT_TAGS = {"failed": "failure", "incomplete": "error", "skipped": "skipped"}
_ANNOTATIONS = {"failed": "error", "incomplete": "error", "stale": "notice"}


def print_report(console: Console, report: CheckReport) -> None:
    shown = [file for file in report.files if file.causes or len(report.files) <= MAX_LISTED]
    for file in sorted(shown, key=lambda file: bool(file.causes)):
        status = text(f"{file.status:<10}", _STYLES.get(file.status, "yellow"))
        console.print(status, text(file.path), soft_wrap=True)
        for cause in file.causes:
            label = "Warning" if cause.level == "warning" else "Cause"
            _print_under(console, label, cause.message, "bold")
            _print_under(console, "Next", cause.hint, "dim")
    if shown:
        console.print()
    if report.files:
        console.print(text(summary(report), "bold green" if report.ok else "bold red"))
    for note in report.notes:
        console.print(text(note))


def _print_under(console: Console, label: str, sentence: str, style: str) -> None:
    """Wrapped by hand, since a table would pad each line of a CI log with blanks."""
    width = max(console.width - 12, 20)
    for number, line in enumerate(textwrap.wrap(sentence, width, break_on_hyphens=False)):
        console.print(text(f"  {'' if number else label:<8}", style), text(line), soft_wrap=True)


def summary(report: CheckReport) -> str:
    if not report.files:
        return "No file was checked."
    parts = [f"{count:,} {status}" for status, count in report.counts.items() if count]
    return f"Checked {counted(len(report.files), 'file')}: {', '.join(parts)}."


def junit(report: CheckReport) -> str:
    counts = report.counts
    totals = {
        "name": "dbt-ssev check",
        "tests": str(len(report.files)),
        "failures": str(counts["failed"]),
        "errors": str(counts["incomplete"]),
        "skipped": str(counts["skipped"]),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for file in report.files:
        path = _xml_text(_from_repository(report, file))
        case = SubElement(
            suite, "testcase", classname="dbt-ssev", name=_xml_text(file.path), file=path
        )
        detail = _xml_text("\n".join(f"{cause.message} {cause.hint}" for cause in file.causes))
        if tag := _JUNIT_TAGS.get(file.status):
            first = file.causes[0]
            SubElement(case, tag, message=_xml_text(first.message), type=first.kind).text = detail
        elif detail:
            SubElement(case, "system-out").text = detail
    if report.notes:
        SubElement(suite, "system-out").text = _xml_text("\n".join(report.notes))
    indent(root)
    # As ASCII, so that no locale can damage it.
    document: bytes = tostring(root, "us-ascii", xml_declaration=True)
    return document.decode()


def github(report: CheckReport) -> str:
    """Workflow commands, which GitHub shows beside the files of a pull request."""
    lines = []
    for file in report.files:
        path = _command_text(_from_repository(report, file), "%\n:,")
        for cause in file.causes:
            command = _ANNOTATIONS.get(cause.level, "warning")
            title = f"dbt-ssev check ({cause.kind.replace('_', ' ')})"
            message = _command_text(f"{cause.message}\n{cause.hint}")
            lines.append(f"::{command} file={path},line=1,title={title}::{message}")
    lines += [f"::notice title=dbt-ssev check::{_command_text(note)}" for note in report.notes]
    return "\n".join([*lines, summary(report)])


def markdown(report: CheckReport) -> str:
    lines = [f"### dbt-ssev check {'passed' if report.ok else 'failed'}", "", summary(report), ""]
    rows = [
        f"| {_markdown_text(_from_repository(report, file))} "
        f"| {f'**{cause.level}**' if cause.level in FAILING else cause.level} "
        f"| {_markdown_text(cause.message)} | {_markdown_text(cause.hint)} |"
        for file in sorted(report.files, key=lambda file: STATUSES.index(file.status))
        for cause in file.causes
    ]
    if rows:
        lines += ["| File | Status | Cause | Next step |", "|---|---|---|---|"]
    room = MARKDOWN_CHARS
    fitting = [row for row in rows if (room := room - len(row) - 1) >= 0]
    lines += [*fitting, ""] if rows else []
    if left_out := len(rows) - len(fitting):
        lines.append(f"- No room for {left_out:,} more. The JSON report holds them all.")
    return "\n".join([*lines, *(f"- {_markdown_text(note)}" for note in report.notes)]).rstrip()


def _from_repository(report: CheckReport, file: FileCheck) -> str:
    return posixpath.normpath(f"{report.project_path}/{file.path}")


def _xml_text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def _command_text(text: str, special: str = "%\n") -> str:
    return "".join(f"%{ord(char):02X}" if char in special else char for char in printable(text))


def _markdown_text(text: str) -> str:
    """No markup, link, mention or issue number survives, and the text stays on one line."""
    # GitHub finds mentions and links after it has undone escapes, so a word joiner breaks those.
    text = re.sub(r"[@#](?=\w)|:(?=//)|(?<=www)\.", "\\g<0>\u2060", printable(text))
    text = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return text.encode("ascii", "xmlcharrefreplace").decode()
