"""`demo`: setting up the bundled shop project."""

import os
from pathlib import Path

from ssev_dbt.core.errors import SetupError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.project.demo import copy_demo
from ssev_dbt.project.project import Project

QUESTION = "How many orders are there in each status?"
_MARKER = ".ssev-demo"
_ENDPOINT_VARIABLES = ("SSEV_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT")


def has_endpoint() -> bool:
    return any(map(os.environ.get, _ENDPOINT_VARIABLES))


def build_demo(folder: Path, progress: Progress) -> DbtOptions:
    """Every option is spelled out, so that no DBT_ variable can aim this at a real warehouse."""
    folder = folder.resolve()
    options = DbtOptions(str(folder), str(folder), "shop", "dev", defer=False)
    if not (folder / _MARKER).exists():
        copy_demo(folder)
        (folder / _MARKER).touch()
    if not (folder / _MARKER).stat().st_size or not (folder / "shop.duckdb").exists():
        progress.stage("Building the demo project with dbt")
        try:
            Project.find(options).run_dbt("build")
        except SetupError as error:
            hint = "The demo needs its extra: pip install 'dbt-ssev[demo]'."
            raise SetupError(error.message, hint) from error
        (folder / _MARKER).write_text("built\n", encoding="utf-8")
    return options
