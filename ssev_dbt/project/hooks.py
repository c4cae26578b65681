"""What the manifest says of the SQL that dbt runs around a model."""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct

from ssev_dbt.project.nodes import Config, Manifest
from ssev_dbt.sql.hooks import may_define, words_in


class _Macro(Struct):
    macro_sql: str = ""


def setup_of(config: Config) -> str:
    """The setting whose SQL runs before the model's own and may define what that needs."""
    if any(map(may_define, _texts(config.sql_header))):
        return "sql_header"
    return "pre-hook" if any(map(may_define, _texts(config.pre_hook))) else ""


def hook_words(manifest: Manifest) -> tuple[str, ...]:
    """The words of each hook that may define something, and of the macros that those call."""
    hooks = {node.raw_code or "" for node in manifest.operations}
    for node in manifest.relations:
        hooks.update(_texts(node.config.pre_hook), _texts(node.config.post_hook))
    words = words_in(" ".join(filter(may_define, hooks)))
    macros = defaultdict(list)
    for key, raw in manifest.macros.items() if words else ():
        _, package, name = key.lower().split(".", 2)
        if package not in ("dbt", f"dbt_{manifest.metadata.adapter_type}"):
            macros[name.rpartition("__")[2]].append(raw)  # with its dispatched forms
    waiting = list(words)
    for word in waiting:  # grows as it is walked
        for raw in macros.pop(word.rpartition("__")[2], ()):
            new = words_in(msgspec.json.decode(raw, type=_Macro).macro_sql) - words
            words |= new
            waiting += new
    return tuple(sorted(words))


def _texts(hooks: Any) -> list[str]:
    listed = hooks if isinstance(hooks, list) else [hooks]
    return [str(hook.get("sql", "") if isinstance(hook, dict) else hook) for hook in listed if hook]
