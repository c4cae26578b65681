"""Start-up savings that are ours to make only in a process of our own."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# `import openai` builds hundreds of response classes, and we read replies as plain JSON.
_DEFERRED = ("openai.types", "openai.types.chat", "openai.types.responses")
_AFTER_THE_REPLY = (
    "filelock",
    "rich.syntax",
    "sqlglot.optimizer.annotate_types",
    "sqlglot.optimizer.qualify",
    "ssev_dbt.output.answer_report",
    "ssev_dbt.project.yaml_edit",
    "ssev_dbt.checks.registry",
)


def import_ahead() -> None:
    """Load what checking, writing and showing an answer will need."""
    for name in _AFTER_THE_REPLY:
        import_module(name)


def start_lean() -> None:
    # Imports make most of our objects, and none of them is garbage.
    gc.set_threshold(200_000)
    sys.meta_path.insert(0, _DeferringFinder())


class _DeferringFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _DEFERRED else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _DeferringLoader(name, spec.loader.path)
        return spec


class _DeferringLoader(SourceFileLoader):
    """Runs a package's `__init__` on the first use of a name in it.

    `LazyLoader` won't do: importing one of the package's own modules would set it off.
    """

    def exec_module(self, module: ModuleType) -> None:
        def load(name: str) -> Any:
            if not name.startswith("__"):
                del vars(module)["__getattr__"]
                SourceFileLoader.exec_module(self, module)
                return getattr(module, name)
            raise AttributeError(name)

        vars(module)["__getattr__"] = load
