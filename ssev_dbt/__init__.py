"""Ask a question in a dbt project, and get a dbt file that ran."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssev_dbt.api.client import Ssev
    from ssev_dbt.core.answer import Answer
    from ssev_dbt.core.errors import SsevError
    from ssev_dbt.core.progress import Progress
    from ssev_dbt.output.ci.writers import format_report

__all__ = ["Answer", "Progress", "Ssev", "SsevError", "format_report"]

_HOMES = {
    "Answer": "core.answer",
    "Progress": "core.progress",
    "Ssev": "api.client",
    "SsevError": "core.errors",
    "format_report": "output.ci.writers",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` pays for none of it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
