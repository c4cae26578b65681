"""One pull request comment: the verdict, the findings, what moves, and the rest folded away."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ssev_dbt.core.wording import counted, printable
from ssev_dbt.output.ci.report import NOT_CHECKED, Entry, FileReport, Report
from ssev_dbt.output.review_report import (
    cut,
    diff_headline,
    diff_sections,
    downstream_sections,
    example_text,
)
from ssev_dbt.review.results import DATA_CHANGED

MAX_CHARS = 60_000  # GitHub refuses a comment of over 65,536
_FRAME_CHARS = 2_000  # kept for headings, and for saying what had no room
_TEXT_CHARS = 600
_OPEN_ROWS = 10  # of a table; more are folded away
_FINDINGS = "| File | Status | Cause | Next step |\n|---|---|---|---|"
_CHANGES = "| Model | Rows | What moved | Downstream |\n|---|---|---|---|"


@dataclass(frozen=True)
class _Part:
    lines: list[str]
    header: str = ""
    folded_as: str = ""  # the label to click on; empty for a part that is open


def markdown(report: Report) -> str:
    verdict = "passed" if report.ok else "failed"
    blocks = [f"### dbt-ssev {report.command} {verdict}", _text(report.summary)]
    room, left_out = MAX_CHARS - _FRAME_CHARS - len(blocks[1]), 0
    for part in _parts(report):
        kept = []
        for line in part.lines:
            if len(line) < room:
                kept.append(line)
                room -= len(line) + 1
        left_out += len(part.lines) - len(kept)
        if kept:
            body = "\n".join(filter(None, [part.header, *kept]))
            folded = f"<details><summary>{part.folded_as}</summary>\n\n{body}\n\n</details>"
            blocks.append(folded if part.folded_as else body)
    if left_out:
        blocks.append(f"No room for {left_out:,} more. The JSON report holds them all.")
    return "\n\n".join(blocks)


def _parts(report: Report) -> Iterator[_Part]:
    """In the order that they matter, which is also the order in which they get room."""
    pairs = report.worst_first()
    found = [(file, it) for file, it in pairs if it.kind not in (DATA_CHANGED, NOT_CHECKED)]
    findings = [_finding_row(report, file, entry) for file, entry in found]
    moved = [file for file in report.files if file.diff and file.diff.changed]
    moved.sort(key=lambda file: file.change == "downstream")
    changes = [_change_row(file) for file in moved]
    yield _Part(findings[:_OPEN_ROWS], _FINDINGS)
    yield _Part(changes[:_OPEN_ROWS], _CHANGES)
    same = [file.name for file in report.files if file.diff and not file.diff.changed]
    notes = [f"No change in the data of {', '.join(cut(same, _OPEN_ROWS))}."] if same else []
    yield _Part([f"- {_text(note)}" for note in (*notes, *report.notes)])
    for rows, header, noun in ((findings, _FINDINGS, "finding"), (changes, _CHANGES, "change")):
        yield _Part(rest := rows[_OPEN_ROWS:], header, counted(len(rest), f"more {noun}"))
    gaps = [(file, entry) for file, entry in pairs if entry.kind == NOT_CHECKED]
    label = f"Not reviewed in full: {counted(len({file.path for file, _ in gaps}), 'model')}"
    yield _Part([f"- {_text(f'{file.name}: {it.message}')}" for file, it in gaps], "", label)
    corrected = [
        _code_block(f"{report.path_of(file)}:{entry.line}", entry.corrected_lines, "diff")
        for file, entry in found
        if entry.corrected_lines
    ]
    yield _Part(corrected, "", "Corrected SQL")
    details = [_diff_details(file) for file in moved if file.change != "downstream"]
    yield _Part(details, "", "The data diff in detail")
    accepted = [
        f"- {_text(f'{file.name}, line {entry.line}, {entry.kind}: {entry.reason}')}"
        for file in report.files
        for entry in file.accepted
    ]
    yield _Part(accepted, "", counted(len(accepted), "accepted finding"))


def _finding_row(report: Report, file: FileReport, entry: Entry) -> str:
    place = report.path_of(file) + f":{entry.line}" * (entry.line > 1)
    level = f"**{entry.level}**" if entry.severity == "error" else entry.level
    cause = _cell([f"{entry.message} [{entry.kind}]", entry.figures])
    return f"| {_text(place)} | {level} | {cause} | {_text(entry.hint)} |"


def _change_row(file: FileReport) -> str:
    assert file.diff
    name = _text(file.name)
    name = f"{name} (downstream)" if file.change == "downstream" else f"**{name}**"
    name += f" ({file.change})" * (file.change in ("added", "removed"))
    sections = {label: lines for label, lines, _ in diff_sections(file.diff, 2)}
    moved = [*sections["Totals"], *(f"columns {line}" for line in sections["Columns"])]
    below = (
        f"{label} {line}"
        for label, lines, _ in downstream_sections(file.downstream, 3)
        for line in lines
    )
    return f"| {name} | {_text(diff_headline(file.diff))} | {_cell(moved)} | {_cell(below)} |"


def _diff_details(file: FileReport) -> str:
    assert file.diff
    examples = ("Examples", [example_text(row) for row in file.diff.examples], "")
    sections = (*diff_sections(file.diff), examples, *downstream_sections(file.downstream))
    lines = (
        f"{'' if number else label:<13}{line}"
        for label, own, _ in sections
        for number, line in enumerate(own)
    )
    return _code_block(file.name, lines, "text")


def _code_block(title: str, lines: Iterable[str], language: str) -> str:
    # A character reference means nothing in a code block, so this text is not ASCII.
    code = "\n".join(_one_line(line).replace("##", "# #") for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"\n**{_text(title)}**\n\n{fence}{language}\n{code}\n{fence}"


def _cell(lines: Iterable[str]) -> str:
    return "<br>".join(_text(line) for line in lines if line)


def _one_line(text: str) -> str:
    text = printable(text).replace("\n", " ").encode(errors="replace").decode()
    return text if len(text) <= _TEXT_CHARS else f"{text[:_TEXT_CHARS]}..."


def _text(text: str) -> str:
    """No markup, link, mention, emoji or issue number survives, and the text stays on one line."""
    text = " ".join(_one_line(text).split()).replace(" -> ", " \u2192 ")
    # GitHub finds these after it has undone escapes, so a word joiner breaks them.
    text = re.sub(
        r"[@#](?=\w)|:(?=//|[\w+-]+:)|(?<=www)\.|(?<=GH)-", "\\g<0>\u2060", text, flags=re.I
    )
    text = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-]", r"\\\g<0>", text)
    text = re.sub(r"^(\d+)([.)])(?= )", r"\1\\\2", text)
    return text.encode("ascii", "xmlcharrefreplace").decode()
