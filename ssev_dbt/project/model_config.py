"""Reads a model's config, and checks that it still fits if the model's SQL is replaced.

It is read from the files, because a new model is in no manifest, and a manifest shows only what
Jinja rendered for one target.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_yaml
from ssev_dbt.project.evidence import SavedAnswer
from ssev_dbt.project.layout import Layout
from ssev_dbt.sql.jinja import can_inline, config_calls, header, without_config
from ssev_dbt.sql.lineage.models import model_columns

ModelConfig = dict[str, Any]

# Materializations that add to what is there: dbt's own, and the usual names of custom ones.
_ADDS_ROWS = re.compile(r"increment|append|insert|merge|streaming|snapshot|scd", re.IGNORECASE)
_KEYS_THAT_NAME_COLUMNS = re.compile(
    r"unique_key|event_time|indexes|sort|dist|order_by|primary_key|post[-_]hook"
    r"|(partition|cluster|bucket)(ed)?_by|merge_\w+_columns"
)
_BY_HAND = "Edit it by hand, or choose another --name."


def folder_config(layout: Layout, sql_path: Path) -> ModelConfig:
    """What dbt_project.yml gives the model at this path. Jinja is left as written."""
    folder = next(filter(sql_path.is_relative_to, layout.folders("model-paths")), sql_path.parent)
    level = read_yaml(layout.file).get("models") if layout.file.exists() else None
    config: ModelConfig = {}
    for step in (layout.name, *sql_path.relative_to(folder).with_suffix("").parts, None):
        if not isinstance(level, dict):
            break
        config |= {str(key).lstrip("+").strip(): v for key, v in level.items() if key != step}
        level = level.get(step)
    return config


def saved_config(layout: Layout, saved: SavedAnswer) -> ModelConfig:
    """In dbt's order: config() beats the YAML entry, which beats dbt_project.yml."""
    config = folder_config(layout, saved.sql_path)
    for entry in read_yaml(saved.yaml_path).get("models") or ():
        if isinstance(entry, dict) and entry.get("name") == saved.name:
            config |= entry.get("config") or {}
    for call in config_calls(saved.sql):
        config |= _arguments(call)
    return config


def adds_rows(layout: Layout, config: ModelConfig) -> bool:
    """Whether a build, on any target, may add the query's rows to those already there."""
    written = config.get("materialized", "")
    return bool(_ADDS_ROWS.search(f"{written} {layout.rendered(written)}"))


def require_replaceable(layout: Layout, saved: SavedAnswer, config: ModelConfig) -> None:
    path, code = layout.relative(saved.sql_path), without_config(saved.sql)
    if adds_rows(layout, config) or re.search(r"\{[{%][^}]*\bis_incremental\b", code):
        raise UsageError(
            f"{path} is an incremental model. New SQL would have no is_incremental() filter, "
            "so each build could repeat its rows.",
            "Edit it by hand, choose another --name, or make it a table first.",
        )
    # A call that follows other Jinja may use its variables, or be inside one of its branches.
    if not can_inline(saved.sql) and config_calls(header(saved.sql)) != config_calls(saved.sql):
        raise UsageError(f"The config() of {path} depends on Jinja that would be lost.", _BY_HAND)


def require_columns(saved: SavedAnswer, config: ModelConfig, columns: Collection[str]) -> None:
    """Raise unless the new SQL has each column that the config names or a contract enforces."""
    edited = saved.stale and model_columns(Table("", "", code=saved.sql), saved.evidence.dialect)
    old = {name.lower() for name in edited or saved.evidence.columns}
    new = {name.lower() for name in columns}
    if has_contract(config) and old != new:
        changed = ", ".join(sorted(old ^ new))
        message = f"{saved.name} has an enforced contract, and columns would change: {changed}."
        raise UsageError(message, _BY_HAND)
    for key in filter(_KEYS_THAT_NAME_COLUMNS.fullmatch, config):
        for name in sorted(old - new):
            if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", _values(config[key]).lower()):
                message = f"The `{key}` of {saved.name} names {name}, which the new SQL lacks."
                raise UsageError(message, f"Ask for {name} too, or change `{key}` first.")


def has_contract(config: ModelConfig) -> bool:
    contract = config.get("contract")
    return isinstance(contract, dict) and bool(contract.get("enforced"))


def _values(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    return " ".join(map(_values, value)) if isinstance(value, list | tuple) else str(value)


def _arguments(call: str) -> ModelConfig:
    """The arguments of one config(), given by name or as a dictionary. Nothing is run."""
    from jinja2 import Environment, TemplateSyntaxError, nodes

    def value(node: Any) -> Any:
        try:
            return node.as_const()
        except nodes.Impossible:
            return [constant.value for constant in node.find_all(nodes.Const)]

    try:
        parsed = next(Environment().parse(call).find_all(nodes.Call))
    except TemplateSyntaxError as error:
        raise UsageError(f"Can't read {call}: {error.message}.", "Fix it.") from error
    config = {keyword.key: value(keyword.value) for keyword in parsed.kwargs}
    for given in (*parsed.args, parsed.dyn_kwargs):
        if isinstance(given, nodes.Dict):
            config |= {str(value(pair.key)): value(pair.value) for pair in given.items}
    return config
