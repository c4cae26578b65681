"""Reading a file of questions with their known SQL: YAML, JSON, JSON Lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ssev_dbt.context.build import clean_question
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import parse_yaml, read_export

# The accepted names of each field, in lower case with no punctuation. The first one found wins.
_FIELD_NAMES = {
    "question": ("question", "questions", "prompt", "utterance"),
    "sql": ("sql", "goldsql", "expectedsql", "referencesql", "sqlquery", "query", "goldquery"),
}
_FORMAT_HINT = (
    "Each needs a `question` and its `sql`: as columns, or as keys of the items of a list."
)
_DELIMITERS = ",;\t|"

Items = Iterator[tuple[str, Any]]  # a position such as "Line 3", and the item there


def read_questions(file: Path) -> list[tuple[str, str]]:
    suffix = file.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UsageError(f"{file} is a workbook.", "Save the sheet as CSV UTF-8.")
    text = read_export(file)
    if "\ufffd" in text or "\0" in text:
        raise UsageError(f"{file} is not UTF-8 or UTF-16 text.", "Save it as UTF-8 (CSV UTF-8).")
    if suffix in (".csv", ".tsv", ".tab", ".txt"):
        items = _csv_items(text, file)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        items = _json_items(text, file)
    else:
        items = _list_items(parse_yaml(text, file, unique_keys=True))
    cases = [_case(item, f"{where} of {file}") for where, item in items]
    if not cases:
        raise UsageError(f"{file} holds no questions.", _FORMAT_HINT)
    return cases


def _case(item: Any, where: str) -> tuple[str, str]:
    fields = _fields(item)
    for key in _FIELD_NAMES:
        if not isinstance(fields.get(key), str) or not fields[key].strip():
            raise UsageError(f"{where} has no `{key}` text.", _FORMAT_HINT)
    try:
        return clean_question(fields["question"]), fields["sql"].strip()
    except UsageError as error:
        raise UsageError(f"{where}: {error.message}", error.hint) from error


def _fields(item: Any) -> dict[str, Any]:
    """The `question` and `sql` of an item, under whichever accepted names it has them."""
    if not isinstance(item, dict):
        return {}
    given = {_normalized(key): value for key, value in item.items()}
    fields = {}
    for field, names in _FIELD_NAMES.items():
        if present := [name for name in names if name in given]:
            fields[field] = given[present[0]]
    return fields


def _normalized(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _list_items(document: Any) -> Items:
    items = _fields(document).get("question") if isinstance(document, dict) else document
    for number, item in enumerate(items if isinstance(items, list) else (), 1):
        yield f"Item {number}", item


def _json_items(text: str, file: Path) -> Items:
    """Reads JSON Lines, a series of JSON objects, or one JSON list."""
    decoder, gap, position, line = json.JSONDecoder(), re.compile(r"[\s\ufeff]*"), 0, 1
    while (space := gap.match(text, position)) and space.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not valid JSON: {error}.", "Correct the file.") from error
        if isinstance(value, list) or isinstance(_fields(value).get("question"), list):
            yield from _list_items(value)
        else:
            yield f"Line {line + space[0].count(chr(10))}", value
        position, line = end, line + text.count("\n", position, end)


def _csv_items(text: str, file: Path) -> Items:
    """The header is the first row that names both fields, and it tells the delimiter."""
    lines = io.StringIO(text).readlines()
    for start, line in enumerate(lines[:100]):
        for delimiter in _DELIMITERS:
            header = line.split(delimiter)
            if len(_fields(dict.fromkeys(header))) == len(_FIELD_NAMES):
                return _csv_rows(lines, start, delimiter, file)
    raise UsageError(f"{file} has no header row with `question` and `sql`.", "Add one.")


def _csv_rows(lines: Sequence[str], start: int, delimiter: str, file: Path) -> Items:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    hint = f"Put double quotes round a cell that holds {delimiter!r}, and double any inside it."
    number = start + 1
    try:
        header = next(reader)
        names = [name for name in map(_normalized, header) if _fields({name: None})]
        if len(set(names)) < len(names):
            raise UsageError(f"The header of {file} names a column twice.", "Rename one.")
        width = max(place for place, name in enumerate(header, 1) if name.strip())
        number = start + reader.line_num + 1
        for row in reader:
            item = dict(zip(header, row, strict=False))
            if any(cell.strip() for cell in row[width:]):
                raise UsageError(f"Line {number} of {file} has more cells than the header.", hint)
            if any(cell.strip() for cell in _fields(item).values()) and row != header:
                yield f"Line {number}", item
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"Line {number} of {file} is not valid CSV: {error}.", hint) from error
