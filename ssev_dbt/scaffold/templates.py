"""Text that models share but for the name of their table: a config(), a base model, a file name."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ssev_dbt.core.catalog import Table
from ssev_dbt.scaffold.conventions import raw_names
from ssev_dbt.scaffold.house_style import majority
from ssev_dbt.sql.jinja import config_calls

_TABLE, _SOURCE = "\1", "\2"
# With no is_incremental() filter, these would repeat rows or do nothing.
_INCREMENTAL = re.compile(r"incremental|^(unique_key|on_schema_change|event_time|merge_)")


def as_template(text: str, raw: Table, with_source: bool = True) -> str:
    """Without `with_source`, the source's name stays, as it may also name a package of macros."""
    source, table = raw_names(raw)
    text = re.sub(rf"(?<![^\W_]){table}(?![^\W_])", _TABLE, text)
    return (
        re.sub(rf"(?<![^\W_]){source}(?![^\W_])", _SOURCE, text) if source and with_source else text
    )


def filled(template: str, raw: Table) -> str:
    source, table = raw_names(raw)
    return template.replace(_TABLE, table).replace(_SOURCE, source)


def names_table(template: str) -> bool:
    return _TABLE in template


def is_for_other_source(text: str, its_raw: Table, raw: Table) -> bool:
    """Whether a neighbour's text names the neighbour's source, and `raw` is from another."""
    return raw_names(its_raw)[0] != raw_names(raw)[0] and _SOURCE in as_template(text, its_raw)


def shared(texts: Iterable[str]) -> str:
    """The text that over half of them have, whitespace aside, as it is most often laid out."""
    counts = Counter(texts)
    usual = majority("".join(text.split()) for text in counts.elements())
    return next((text for text, _ in counts.most_common() if "".join(text.split()) == usual), "")


def shared_config(
    models: Sequence[tuple[Table, Table]], raw: Table, tables: Iterable[Table]
) -> str:
    """A config() with the arguments that most models have. Each is given with its raw table."""
    configs = [_arguments(model, its_raw) for model, its_raw in models]
    schemas = {model.relation.schema for model, _ in models if model.relation}
    taken = {t.relation.identifier for t in tables if t.relation and t.relation.schema in schemas}
    arguments = []
    for name in dict.fromkeys(name for config in configs for name in config):
        values = [config.get(name, "") for config in configs]
        value = shared(values)
        if name == "enabled":  # one table's switch must not turn off another
            fits = len(values) > 1 and values.count(value) == len(values) and not names_table(value)
        elif name == "alias":
            fits = names_table(value) and filled(value, raw).strip("'\"") not in taken
        else:
            fits = not _INCREMENTAL.search(f"{name} {value}")
        if value and fits:
            arguments.append(f"{name}={filled(value, raw)}")
    if not arguments:
        return ""
    calls = [call for model, _ in models for call in config_calls(model.code)]
    opening = re.match(r"(?s).*?config\s*\(\s*", calls[0])
    closing = re.search(r"\s*\)\s*-?\}\}\Z", calls[0])
    assert opening and closing
    gap = opening[0].rpartition("(")[2] or " "
    return f"{opening[0]}{f',{gap}'.join(arguments)}{closing[0]}\n\n"


def _arguments(model: Table, raw: Table) -> dict[str, str]:
    """As templates. Those that name one of the model's columns fit no other model."""
    found = {}
    for call in config_calls(model.code):
        text = call.strip("{}+- \t\r\n")
        try:  # a Jinja call is nearly always a Python expression too
            node = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError):
            continue
        for keyword in node.keywords if isinstance(node, ast.Call) else ():
            value = ast.get_source_segment(text, keyword.value) or ""
            if keyword.arg and not any(map(model.column, re.findall(r"\w+", value))):
                found[keyword.arg] = as_template(value, raw)
    return found
