"""The bundled shop project."""

import re
import shutil
from importlib.metadata import distributions
from pathlib import Path

from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.environment import version_of

PARTS = ("dbt_project.yml", "profiles.yml", "models", "seeds", "analyses")


def copy_demo(folder: Path) -> None:
    """Copy the shop into a new or empty folder. The copy builds with no `dbt deps`."""
    package = Path(__file__).parents[1]
    in_wheel = package / "demo_project"
    origin = in_wheel if in_wheel.is_dir() else package.parent / "integration_tests"

    def unwanted(parent: str, names: list[str]) -> list[str]:
        # The macro checks need the macros package, which the copy does without.
        at_top = Path(parent) == origin
        return [name for name in names if name not in PARTS] if at_top else ["macro_checks"]

    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty.", "Name a new folder for the demo.")
        shutil.copytree(
            origin, folder, ignore=unwanted, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
        if _dbt_is_old():
            for path in folder.glob("models/*/*.yml"):
                flat = re.sub(r"(?m)^ *arguments:\n", "", path.read_text(encoding="utf-8"))
                path.write_text(flat, encoding="utf-8")
    except OSError as error:
        message = f"Can't copy the demo to {folder}: {error.strerror or error}."
        raise UsageError(message, "Name another folder.") from error


def _dbt_is_old() -> bool:
    """Before 1.10.8, a test's arguments go directly under its name, with no `arguments:`."""
    return any(version_of(dbt.version) < (1, 10, 8) for dbt in distributions(name="dbt-core"))
