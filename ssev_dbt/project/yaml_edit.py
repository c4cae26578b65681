"""Replaces one entry's `ssev` block in a YAML file, and leaves every other byte as it is."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from ssev_dbt.core.errors import UsageError


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # One line each, so that indenting the block can't change a value.
        style = None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump(value: Any, in_braces: bool = False) -> str:
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 10**9}
    return str(yaml.dump(value, Dumper=_Dumper, default_flow_style=in_braces, **options))


def with_block(
    path: Path, section: str, name: str, block: dict[str, Any], known: Collection[str]
) -> str:
    """The file's new text. Fields of the old block that are not `known` are carried over."""
    try:
        text = path.read_bytes().decode()  # with its BOM and line endings
        key, value, in_braces = _locate(text, section, name)
        stored = yaml.safe_load(yaml.serialize(value))
        merged = {"ssev": block | {k: v for k, v in stored.items() if k not in known}}
        dumped = dump(merged, in_braces).strip()
        newline = ("\r\n" if "\r\n" in text else "\n") + " " * key.start_mark.column
        new = dumped[1:-1] if in_braces else dumped.replace("\n", newline)
        edited: str = text[: key.start_mark.index] + new + text[_end(text, value) :]
        _locate(edited, section, name)  # fails if the old block held an anchor that is in use
    except (OSError, ValueError, LookupError, yaml.YAMLError) as error:
        raise UsageError(
            f"Can't update the evidence of {name} in {path}.",
            "Write it out under the entry's own `config.meta.ssev`, with no YAML anchor or alias.",
        ) from error
    return edited


def _locate(text: str, section: str, name: str) -> tuple[Any, Any, bool]:
    """The YAML nodes of the `ssev` key and its value, and whether they sit inside braces."""
    for node in _pairs(yaml.compose(text, yaml.SafeLoader))[section][1].value:
        entry = _pairs(node)
        if "name" in entry and entry["name"][1].value == name:
            config = _pairs(entry["config"][1]) if "config" in entry else {}
            for holder in (config, entry):
                if "meta" in holder and "ssev" in (meta := _pairs(holder["meta"][1])):
                    key, value = meta["ssev"]
                    # An alias has the marks of its anchor, which comes earlier.
                    if node.start_mark.index < key.start_mark.index < value.start_mark.index:
                        return key, value, bool(holder["meta"][1].flow_style)
    raise LookupError(name)


def _pairs(node: Any) -> dict[str, Any]:
    is_mapping = isinstance(node, yaml.MappingNode)
    return {str(key.value): (key, value) for key, value in node.value} if is_mapping else {}


def _end(text: str, node: Any) -> int:
    # A block's end mark lies past the comments that follow it, and its last value's doesn't.
    while not isinstance(node, yaml.ScalarNode) and not node.flow_style:
        pairs = (
            node.value if isinstance(node, yaml.MappingNode) else [(node, n) for n in node.value]
        )
        before, node = pairs[-1]
        if node.start_mark.index < before.start_mark.index:
            raise LookupError("an alias")
    return len(text[: node.end_mark.index].rstrip())
