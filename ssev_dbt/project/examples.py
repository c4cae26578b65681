"""The project's analyses and saved queries, each with the question that it answers."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from ssev_dbt.core.catalog import Example
from ssev_dbt.project.artifacts import Manifest


class _SavedQuery(Struct):
    name: str = ""
    label: str | None = None
    description: str | None = None


def examples_of(manifest: Manifest) -> Iterator[Example]:
    """One with no description goes by its name. Ours count only once they are approved."""
    for node in manifest.analyses:
        is_own = node.package_name == manifest.metadata.project_name
        if is_own and node.raw_code and not node.generated:
            question = (node.description or "").strip() or node.name.replace("_", " ")
            yield Example(question, node.raw_code, "project", node.name)
    queries = (msgspec.json.decode(raw, type=_SavedQuery) for raw in manifest.saved_queries)
    for query in sorted(queries, key=lambda query: query.name):
        title = query.label or query.name.replace("_", " ")
        question = ": ".join(filter(None, (title, (query.description or "").strip())))
        yield Example(question, "", "saved query", query.name)
