"""A DuckDB profile with no file, where `dbt build` leaves nothing to query."""

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import WarehouseError
from ssev_dbt.core.wording import counted

_CAUSE = "This target's DuckDB database is in memory, and keeps nothing between commands"
_WAY_OUT = "Give the target a file in profiles.yml, such as `path: dev.duckdb`, and build again."


def lost_in_memory(catalog: Catalog) -> str:
    """A warning of the tables that can't be read. Raises where that is all of them."""
    unbuilt = (out.table.relation for out in catalog.left_out if out.cause == "unbuilt")
    # The others are in attached files.
    lost = sum(bool(relation and "memory" in relation.database) for relation in unbuilt)
    if lost and not any(table.relation for table in catalog.tables):
        raise WarehouseError(f"{_CAUSE}.", _WAY_OUT)
    return f"{_CAUSE}, so it lacks {counted(lost, 'relation')}. {_WAY_OUT}" if lost else ""
