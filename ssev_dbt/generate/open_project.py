"""The project as one command finds it: all that a prompt needs, and what a `Job` is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssev_dbt.context.build import ContextSources
from ssev_dbt.context.conditions import ProjectRules
from ssev_dbt.project.evidence import SavedAnswer
from ssev_dbt.warehouse.session import Session
from ssev_dbt.warehouse.warehouse import Warehouse


@dataclass(frozen=True)
class OpenProject:
    sources: ContextSources
    rules: ProjectRules
    warehouse: Warehouse | None  # this and the session are None offline
    session: Session | None
    answers: Sequence[SavedAnswer]  # those that were not edited by hand
