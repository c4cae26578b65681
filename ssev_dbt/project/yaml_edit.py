"""Edits YAML files in place, keeping every other byte: an `ssev` block, or a rule in ssev.yml."""

import re
import textwrap
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ssev_dbt.core.config import FILE_NAME
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_bytes, write_file, yaml_loader


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # One line each, so that indenting the block can't change a value.
        is_doc_call = data.startswith("{{ doc('")  # as people write it, with no doubled quotes
        style = None if data.isprintable() and not is_doc_call else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump(value: Any, in_braces: bool = False) -> str:
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 10**9}
    return str(yaml.dump(value, Dumper=_Dumper, default_flow_style=in_braces, **options))


def with_block(
    path: Path,
    section: str,
    name: str,
    block: dict[str, Any],
    known: Collection[str],
    text: str = "",
) -> str:
    """The file's new text. Fields of the old block that are not `known` are carried over."""
    try:
        text = text or path.read_bytes().decode()  # with its BOM and line endings
        key, value, in_braces = _locate_evidence(text, section, name)
        stored = yaml.safe_load(yaml.serialize(value))
        merged = {"ssev": block | {k: v for k, v in stored.items() if k not in known}}
        dumped = dump(merged, in_braces).strip()
        newline = ("\r\n" if "\r\n" in text else "\n") + " " * key.start_mark.column
        new = dumped[1:-1] if in_braces else dumped.replace("\n", newline)
        edited: str = text[: key.start_mark.index] + new + text[node_end(text, value) :]
        _locate_evidence(
            edited, section, name
        )  # fails if the old block held an anchor that is in use
    except (OSError, ValueError, LookupError, yaml.YAMLError) as error:
        raise UsageError(
            f"Can't update the evidence of {name} in {path}.",
            "Write it out under the entry's own `config.meta.ssev`, with no YAML anchor or alias.",
        ) from error
    return edited


def with_model_entry(text: str, entry: dict[str, Any]) -> str | None:
    """The text with one more model at the end of its list. None if that would change the rest."""
    if not text:
        return dump({"version": 2, "models": [entry]})
    with suppress(LookupError, TypeError, yaml.YAMLError):
        models = pairs_of(yaml.compose(text, yaml.SafeLoader))["models"][1]
        listed = text[models.start_mark.index : models.end_mark.index]
        # Comments in the first column are about what follows the list.
        lines = listed.splitlines(keepends=True)
        while not lines[-1].strip() or lines[-1].startswith("#"):
            lines.pop()
        end = models.start_mark.index + len("".join(lines).rstrip("\r\n"))
        indent = " " * models.start_mark.column
        gap = "\n\n" if re.search(rf"\n\s*\n{indent}- ", listed) else "\n"
        new = gap + textwrap.indent(dump([entry]), indent).rstrip("\n")
        edited = text[:end] + new.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[end:]
        wanted = yaml.load(text, yaml_loader())
        wanted["models"] = [*wanted["models"], *yaml.load(dump([entry]), yaml_loader())]
        if yaml.load(edited, yaml_loader()) == wanted:
            return edited
    return None


def _locate_evidence(text: str, section: str, name: str) -> tuple[Any, Any, bool]:
    """The YAML nodes of the `ssev` key and its value, and whether they sit inside braces."""
    for node in pairs_of(yaml.compose(text, yaml.SafeLoader))[section][1].value:
        entry = pairs_of(node)
        if "name" in entry and entry["name"][1].value == name:
            config = pairs_of(entry["config"][1]) if "config" in entry else {}
            for holder in (config, entry):
                if "meta" in holder and "ssev" in (meta := pairs_of(holder["meta"][1])):
                    key, value = meta["ssev"]
                    # An alias has the marks of its anchor, which comes earlier.
                    if node.start_mark.index < key.start_mark.index < value.start_mark.index:
                        return key, value, bool(holder["meta"][1].flow_style)
    raise LookupError(name)


def pairs_of(node: Any) -> dict[str, Any]:
    is_mapping = isinstance(node, yaml.MappingNode)
    return {str(key.value): (key, value) for key, value in node.value} if is_mapping else {}


def node_end(text: str, node: Any) -> int:
    # A block's end mark lies past the comments that follow it, and its last value's doesn't.
    while not isinstance(node, yaml.ScalarNode) and not node.flow_style:
        pairs = (
            node.value if isinstance(node, yaml.MappingNode) else [(node, n) for n in node.value]
        )
        before, node = pairs[-1]
        if node.start_mark.index < before.start_mark.index:
            raise LookupError("an alias")
    return len(text[: node.end_mark.index].rstrip())


_TextEdit = tuple[int, int, str]  # a span of the text, and what takes its place


def add_rule(root: Path, rule: str) -> Path:
    """Add a business rule to ssev.yml. The caller has checked that the file loads."""
    path = root / FILE_NAME
    text = read_bytes(path).decode() if path.exists() else ""  # with its BOM and line endings
    newline = "\r\n" if "\r\n" in text else "\n"
    if text.lstrip("\ufeff") and not text.endswith("\n"):
        text += newline
    loader = yaml_loader()
    settings = yaml.load(text, loader) or {}
    known = settings.get("rules")
    rules = known if isinstance(known, list) else [] if known is None else [known]
    if rule in rules:
        return path
    wanted = settings | {"rules": [*rules, rule]}
    with suppress(yaml.YAMLError):
        start, end, new = _rule_edit(text, wanted["rules"])
        edited = text[:start] + new.replace("\n", newline) + text[end:]
        if yaml.load(edited, loader) == wanted:
            write_file(path, edited)
            return path
    message = f"Can't add a rule to {path} without changing another setting."
    raise UsageError(message, "Add it by hand, or give `rules` a list that no alias shares.")


def _rule_edit(text: str, rules: list[str]) -> _TextEdit:
    """The edit that adds the last of `rules` to a file that holds the others."""
    events: list[Any] = list(yaml.parse(text, yaml.SafeLoader))
    if len(events) < 3:  # no more than comments
        return len(text), len(text), _rules_block(rules, 0)
    top, *children = _children(events, 2)
    if len(top) == 1:  # an empty document, or `null`
        line_break = "\n" if top[0].start_mark.column else ""
        return *_span(top), line_break + _rules_block(rules, 0)
    pairs = zip(children[::2], children[1::2], strict=True)
    key, value = next((p for p in pairs if getattr(p[0][0], "value", "") == "rules"), ([], []))
    column = children[0][0].start_mark.column if children else 0

    if not key and top[0].flow_style:
        comma = ", " if children else ""
        return _insert(top[0].end_mark.index, f"rules: {_flow_list(rules)}{comma}")
    if not key:
        return _insert(top[-1].start_mark.index, _rules_block(rules, column))
    start, end = _span(value)
    if isinstance(value[0], yaml.SequenceStartEvent):
        _, *items = _children(value, 0)
        last: Any = items[-1][-1].end_mark if items else value[0].end_mark
        if value[0].flow_style:
            comma = ", " if items else ""
            return _insert(last.index, comma + _flow_list(rules[-1:])[1:-1])
        dash = re.compile(r"^( *)-", re.MULTILINE).search(text, key[0].end_mark.index)
        indent = len(dash[1]) if dash else column + 2
        return _insert(_next_line(text, last.index), _list_items(rules[-1:], indent))
    if start == end and not top[0].flow_style:
        return _insert(_next_line(text, end), _list_items(rules, column + 2))
    # One rule with no list round it, `null`, or an alias.
    anchor = value[0].anchor if isinstance(value[0], yaml.ScalarEvent) else None
    listed = f"[&{anchor} {_flow_list(rules)[1:]}" if anchor else _flow_list(rules)
    return start, len(text[:end].rstrip()), f" {listed}" if start == end else listed


def _insert(index: int, text: str) -> _TextEdit:
    return index, index, text


def _children(events: list[Any], first: int) -> list[list[Any]]:
    """The events of the node that starts at `first`, and then those of each of its children.

    Events, unlike nodes, give an alias a place of its own in the text.
    """
    depth, own, children = 0, list[Any](), list[list[Any]]()
    for event in events[first:]:
        own.append(event)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth == 1 and not isinstance(event, yaml.CollectionEndEvent):
            children.append([])
        if depth:
            children[-1].append(event)
        depth += isinstance(event, yaml.CollectionStartEvent)
        if depth == 0:
            break
    return [own, *children]


def _span(node: list[Any]) -> tuple[int, int]:
    return node[0].start_mark.index, node[-1].end_mark.index


def _next_line(text: str, index: int) -> int:
    return text.index("\n", index - 1) + 1  # a block scalar ends on the next line already


def _rules_block(rules: list[str], indent: int) -> str:
    return f"{' ' * indent}rules:\n{_list_items(rules, indent + 2)}"


def _list_items(rules: list[str], indent: int) -> str:
    return textwrap.indent(dump(rules), " " * indent)


def _flow_list(rules: list[str]) -> str:
    return dump(rules, in_braces=True).strip()
