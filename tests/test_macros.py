"""Each generic test passes on good data and fails on bad, under real dbt."""

import json
import re
import shutil
from pathlib import Path

from tests.support.shop import dbt

ROOT = Path(__file__).parents[1]


def check_macros(folder, output):
    """Install the package in a copy of integration_tests/ under `folder`, and run its checks.

    `output` is a target's settings, as in profiles.yml.
    """
    project = folder / "integration_tests"
    leftovers = shutil.ignore_patterns("target", "logs", "dbt_packages", "*.duckdb", "*-lock.yml")
    shutil.copytree(ROOT / "integration_tests", project, ignore=leftovers)
    shutil.copytree(ROOT / "macros", folder / "macros")
    shutil.copy(ROOT / "dbt_project.yml", folder)
    profiles = {"shop": {"target": "dev", "outputs": {"dev": output}}}
    (project / "profiles.yml").write_text(json.dumps(profiles), encoding="utf-8")

    dbt(project, "deps")
    dbt(project, "build", "--vars", "{macro_checks: true}")

    results = json.loads((project / "target/run_results.json").read_bytes())["results"]
    outcomes = {result["unique_id"].split(".")[2]: result["status"] for result in results}
    checks = (project / "models/macro_checks/_macro_checks.yml").read_text(encoding="utf-8")
    expected = {
        name: "pass" if name.startswith("good") else "warn"
        for name in re.findall(r"name: ((?:good|bad)_\w+)", checks)
    }
    assert set(expected.values()) == {"pass", "warn"}
    assert {name: outcomes.get(name) for name in expected} == expected


def test_macros_and_the_shop_on_every_engine(tmp_path, engine_target):
    check_macros(tmp_path, engine_target)
