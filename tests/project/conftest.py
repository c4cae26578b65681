import shutil
from pathlib import Path

import pytest

from tests.support.shop import build_once, dbt, private_copy


@pytest.fixture(scope="session")
def rich(tmp_path_factory):
    """A project with versions, a package, access rules and metrics, parsed by real dbt."""

    def parse(folder):
        shutil.copytree(Path(__file__).with_name("rich"), folder)
        dbt(folder, "parse")

    return build_once(tmp_path_factory, "parsed_rich", parse)


@pytest.fixture
def rich_copy(rich, tmp_path):
    return private_copy(rich, tmp_path / "rich copy")


@pytest.fixture(autouse=True)
def no_own_profiles(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
