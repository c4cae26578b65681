"""Whether a staging model can stand in for its raw table in a query."""

from msgspec.structs import replace

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.scaffold.staging import Staged
from ssev_dbt.scaffold.upstream import Upstream, own_query
from ssev_dbt.sql.ctes import keeps_rows
from ssev_dbt.sql.lineage.models import model_sources
from ssev_dbt.sql.lineage.sources import columns_read, output_sources


def as_inlined(executor: Executor, model: Table) -> Table | None:
    """A model that is written but not built, in a form that can be read."""
    unbuilt = any(
        o.table.id == model.id and o.cause == "unbuilt" for o in executor.catalog.left_out
    )
    query = own_query(executor.guard, model) if unbuilt else None
    if not (outputs := query and output_sources(query)):
        return None
    columns = tuple(model.column(output.name) or Column(output.name) for output in outputs)
    return replace(model, relation=None, columns=columns)


def passing(executor: Executor, model: Table, raw: Table, reader: Candidate) -> Staged | None:
    """None unless it passes on every column that is read. The rows are compared afterwards."""
    query = own_query(executor.guard, model)
    if executor.session is None and not (query and keeps_rows(query)):
        return None
    if query:
        names = {c.name: name for name, (_, c) in Upstream(executor.guard).passed_on(model).items()}
    else:  # Jinja hides whether a column is changed on the way, so only the rows can tell
        flows = (model_sources(model, executor.catalog) or {}).items()
        pairs = [(old, new) for new, found in flows if len(found) == 1 for _, old in found]
        names = dict(sorted(pairs, key=lambda pair: pair[0].lower() == pair[1]))
    names = {old: found.name if (found := model.column(new)) else new for old, new in names.items()}
    assert reader.query
    read = {name.split(".")[0] for table, name in columns_read(reader.query) if table == raw.id}
    return Staged(model, names) if read <= names.keys() else None
