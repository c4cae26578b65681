"""The bundled shop project."""

import shutil
from pathlib import Path

from ssev_dbt.core.errors import UsageError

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
    except OSError as error:
        message = f"Can't copy the demo to {folder}: {error.strerror or error}."
        raise UsageError(message, "Name another folder.") from error
