"""The shop project, built once by real dbt on DuckDB."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from ssev_dbt.project.demo import copy_demo


def dbt(project_dir, *args, check=True):
    program = shutil.which("dbt", path=Path(sys.executable).parent) or "dbt"
    done = subprocess.run(
        [program, *map(str, args)],
        cwd=project_dir,
        env={**os.environ, "PYTHONUTF8": "1", "DBT_USE_COLORS": "false"},
        capture_output=True,
        encoding="utf-8",
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def build_once(tmp_path_factory, name, build):
    """A folder that `build(folder)` has filled, shared by all xdist workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder, built = shared / name, shared / f"{name}.built"
    with FileLock(shared / f"{name}.lock"):
        if not built.exists():
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            built.touch()
    return folder


def private_copy(project, folder):
    """A copy that needs no parse, without the logs, compiled SQL or our caches."""
    skipped = shutil.ignore_patterns("logs", "compiled", "run", "ssev")
    return shutil.copytree(project, folder, ignore=skipped)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Read only: use `shop_copy` to change anything."""

    def build(folder):
        copy_demo(folder)
        dbt(folder, "build")

    return build_once(tmp_path_factory, "built_shop", build)


@pytest.fixture
def shop_copy(shop, tmp_path):
    return private_copy(shop, tmp_path / "shop")
