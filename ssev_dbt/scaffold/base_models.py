"""Learns where base models go, and the text that they share, from those of other tables."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ssev_dbt.core.catalog import Table
from ssev_dbt.scaffold.staging_examples import READ, Neighbour, with_read_placeholder
from ssev_dbt.scaffold.templates import (
    as_template,
    filled,
    is_for_other_source,
    names_table,
    shared,
)
from ssev_dbt.sql.jinja import without_config

_DECLARED = "\4"  # the table's name as its source spells it


def base_model_path(neighbours: Sequence[Neighbour], raw: Table, staging: Path) -> Path | None:
    """Without a suffix. None unless most of the staging models have a base model."""

    def from_staging(neighbour: Neighbour) -> str:
        if neighbour.base is None:
            return ""
        path = os.path.relpath(neighbour.base.path, Path(neighbour.model.path).parent)
        return as_template(path.removesuffix(".sql"), neighbour.raw)

    path = shared(map(from_staging, neighbours))
    return Path(os.path.normpath(staging.parent / filled(path, raw))) if names_table(path) else None


def shared_base_sql(bases: Sequence[Neighbour], raw: Table) -> str:
    """The text that most have, for this table. It holds READ where they name their source."""
    texts = [_as_template(base) for base in bases]
    text, declared = shared(texts), raw.refs[0][-1]
    # One model can't show that what it does with a column is meant for other tables too.
    if len(bases) == 1 and any(map(bases[0].raw.column, re.findall(r"\w+", text))):
        return ""
    if _DECLARED in text and not re.fullmatch(r"\w+", declared):
        return ""
    if any(is_for_other_source(text, base.raw, raw) for base in bases):
        return ""
    is_general = READ in text or _DECLARED in text
    return filled(text, raw).replace(_DECLARED, declared) if is_general else ""


def _as_template(base: Neighbour) -> str:
    text = with_read_placeholder(without_config(base.model.code).strip(), base.raw)
    text = re.sub(rf"(?<=['\"]){re.escape(base.raw.refs[0][-1])}(?=['\"])", _DECLARED, text)
    return as_template(text, base.raw, with_source=False)
