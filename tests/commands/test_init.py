import json
import os
import pty
import re
import subprocess

import yaml

from ssev_dbt import Ssev
from ssev_dbt.api.init import MCP_SERVERS, SKILL, WORKFLOW, _settings_file
from ssev_dbt.core.config import load_settings
from tests.support.command import PROGRAM
from tests.support.shop import private_copy


def test_with_no_terminal_it_writes_only_settings_that_change_nothing(ssev):
    before, defaults = ssev.files(), load_settings(ssev.root, {})
    printed = ssev("init").stdout
    assert ssev.files().keys() - before.keys() == {"ssev.yml"}
    assert load_settings(ssev.root, {}) == defaults
    assert "email" in ssev.read("ssev.yml")
    assert re.search(r"email .*customers", printed) and "@" not in printed
    assert "sees their values" in printed  # their names are sent
    assert "init --ci" in printed and "init --agent" in printed
    assert not ssev.prompts


def test_each_commented_setting_is_valid_once_uncommented(tmp_path):
    text = re.sub(r"(?m)^# (?=[a-z_]+:|  )", "", _settings_file({"odd\nrules: [x]\x85": ["t"]}))
    (tmp_path / "ssev.yml").write_text(text, encoding="utf-8")
    settings = load_settings(tmp_path, {})
    assert len(settings.rules) == 1
    assert settings.terms and settings.exclude and settings.safe_columns


def test_it_overwrites_nothing_and_honours_the_teams_list(ssev):
    ssev.write("ssev.yml", "personal_columns: ['orders.channel']\n")
    for path in (WORKFLOW, MCP_SERVERS):
        ssev.write(path, "ours")
    before = ssev.files()
    setup = ssev.json("init", "--ci", "--agent")
    assert (setup["files"], setup["kept"]) == ([SKILL], ["ssev.yml", WORKFLOW, MCP_SERVERS])
    assert "orders" in setup["personal_columns"]["channel"]
    assert "mcpServers" in setup["hints"][0]
    assert before.items() < ssev.files().items()


def test_a_project_in_a_subfolder_gets_its_files_at_the_top(shop, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "data team").mkdir()
    root = private_copy(shop, tmp_path / "data team/dbt")
    with Ssev(root, profiles_dir=root) as api:
        api.init(ci=True, agent=True)
    workflow = (tmp_path / WORKFLOW).read_text()
    assert yaml.safe_load(workflow)["env"]["PROJECT_DIR"] == "data team/dbt"
    assert "dbt-ssev[duckdb]" in workflow
    server = json.loads((tmp_path / MCP_SERVERS).read_text())["mcpServers"]["dbt-ssev"]
    assert server["args"][-1] == "data team/dbt"


def test_it_works_before_the_warehouse_does(ssev):
    (ssev.root / "shop.duckdb").unlink()
    setup = ssev.json("init")
    assert setup["files"] == ["ssev.yml"]
    assert "may be missing" in setup["warnings"][0]
    assert "email" in setup["personal_columns"]


def test_at_a_terminal_it_asks(ssev):
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nn\n")
    environment = os.environ | ssev.env
    subprocess.run([*PROGRAM, "init"], env=environment, stdin=theirs, stdout=theirs, check=True)
    os.close(theirs)
    os.close(ours)
    assert (ssev.root / WORKFLOW).exists() and not (ssev.root / SKILL).exists()
