"""How a snapshot keeps its versions, read from its config."""

from ssev_dbt.core.catalog import Snapshot
from ssev_dbt.project.artifacts import Node
from ssev_dbt.sql.dialects import quote


def snapshot_of(node: Node, dialect: str) -> Snapshot | None:
    if node.resource_type != "snapshot":
        return None
    config = node.config

    def meta_column(name: str) -> str:
        return (config.snapshot_meta_column_names or {}).get(name) or name

    valid_to = meta_column("dbt_valid_to")
    written = quote(valid_to, dialect) if not valid_to.isidentifier() else valid_to
    current = f"{written} is null"
    if config.dbt_valid_to_current:
        # dbt leaves NULL in the rows that it wrote before this setting was made.
        current = f"({written} = {config.dbt_valid_to_current} or {current})"
    if config.hard_deletes == "new_record":
        current += f" and {meta_column('dbt_is_deleted')} = 'False'"
    key = config.unique_key if isinstance(config.unique_key, list) else [config.unique_key]
    names = tuple(str(part).strip() for part in key if part)
    return Snapshot(names, current, meta_column("dbt_valid_from"), valid_to)
