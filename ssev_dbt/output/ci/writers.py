"""JUnit, GitHub's annotations and SARIF, and the choice of a writer by its name."""

import re
from collections import Counter
from importlib.metadata import version
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.wording import printable
from ssev_dbt.output.ci.markdown import markdown
from ssev_dbt.output.ci.report import Entry, FileReport, Report
from ssev_dbt.output.strict_json import to_json
from ssev_dbt.review.report import Review
from ssev_dbt.review.results import DATA_CHANGED, CheckReport

# A CI runner obeys a log line that starts with `::`, or that holds `##[` or `##vso[`.
# This matches the first character of each.
_LOG_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_JUNIT_TAGS = {"failed": "failure", "incomplete": "error", "skipped": "skipped"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}


def format_report(found: CheckReport | Review, report_format: str) -> str:
    """What `check` or `review` returned, as json, junit, github, sarif or markdown."""
    if report_format == "json":
        return to_json(found)
    writers = {"junit": junit, "github": github, "sarif": sarif, "markdown": markdown}
    if report_format not in writers:
        hint = f"Give json, {', '.join(writers)}."
        raise UsageError(f"There is no report format {report_format}.", hint)
    return writers[report_format](Report.of(found))


def without_log_commands(text: str) -> str:
    return _LOG_COMMAND.sub(r"\g<0> ", text)


def junit(report: Report) -> str:
    counts = Counter(file.outcome for file in report.files)
    totals = {
        "name": f"dbt-ssev {report.command}",
        "tests": str(len(report.files)),
        "failures": str(counts["failed"]),
        "errors": str(counts["incomplete"]),
        "skipped": str(counts["skipped"]),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for file in report.files:
        name, path = _xml_text(file.path), _xml_text(report.path_of(file))
        case = SubElement(suite, "testcase", classname="dbt-ssev", name=name, file=path)
        texts = (f"Line {it.line}: " * (it.line > 1) + it.text for it in file.entries)
        detail = _xml_text("\n\n".join(texts))
        if tag := _JUNIT_TAGS.get(file.outcome):
            first = min(file.entries, key=lambda entry: entry.severity != "error")
            SubElement(case, tag, message=_xml_text(first.message), type=first.kind).text = detail
        elif detail:
            SubElement(case, "system-out").text = detail
    if report.notes:
        SubElement(suite, "system-out").text = _xml_text("\n".join(report.notes))
    indent(root)
    # As ASCII, so that no locale can damage it.
    document: bytes = tostring(root, "us-ascii", xml_declaration=True)
    return _LOG_COMMAND.sub(lambda it: f"{it[0][:-1]}&#{ord(it[0][-1])};", document.decode())


def github(report: Report) -> str:
    """Workflow commands. GitHub shows only the first ten of each level beside the files."""
    lines, tool = [], f"dbt-ssev {report.command}"
    for file, entry in report.worst_first():
        place = f"file={_command_text(report.path_of(file), ':,')},line={entry.line}"
        title = f"{tool} ({entry.kind.replace('_', ' ')})"
        lines.append(f"::{entry.severity} {place},title={title}::{_command_text(entry.text)}")
    lines += [f"::notice title={tool}::{_command_text(note)}" for note in report.notes]
    return "\n".join([*lines, _command_text(report.summary)])


def sarif(report: Report) -> str:
    """SARIF 2.1.0. Changed data is no alert, unless it fails the run."""
    pairs = report.worst_first()
    pairs = [it for it in pairs if it[1].kind != DATA_CHANGED or it[1].severity == "error"]
    kinds = sorted({entry.kind for _, entry in pairs})
    rules = [
        {"id": kind, "shortDescription": {"text": kind.replace("_", " ").capitalize()}}
        for kind in kinds
    ]
    notes = [{"level": "note", "message": _sarif_message(note)} for note in report.notes]
    run = {
        "tool": {"driver": {"name": "dbt-ssev", "version": version("dbt-ssev"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_sarif_result(report, file, entry) for file, entry in pairs],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return to_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _sarif_result(report: Report, file: FileReport, entry: Entry) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(report.path_of(file), errors="replace")},
        "region": {"startLine": entry.line},
    }
    identity = f"{file.name}:{entry.fingerprint or entry.kind}"
    return {
        "ruleId": entry.kind,
        "level": _SARIF_LEVELS[entry.severity],
        "message": _sarif_message(entry.text),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"ssevFinding/v1": identity},
    }


def _sarif_message(text: str) -> dict[str, str]:
    """In SARIF's plain text, square brackets make a link, and braces a placeholder."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text)}


def _xml_text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def _command_text(text: str, special: str = "") -> str:
    text = without_log_commands(_xml_text(text))
    return "".join(f"%{ord(char):02X}" if char in f"%\n{special}" else char for char in text)
