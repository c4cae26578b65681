import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from ssev_dbt.core.errors import SetupError, UsageError
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.project.demo import copy_demo
from ssev_dbt.project.profiles import redactor_for
from ssev_dbt.project.project import Project
from tests.project.helpers import append, project_at, write

PROFILES = """
p:
  target: "{{ env_var('WANTED', 'dev') }}"
  outputs:
    dev: {type: postgres, host: "{{ env_var('HOST', 'a') }}", password: "{{ env_var('PW') }}"}
    prod: {type: "{{ var('engine', 'bigquery') }}"}
    needy: {type: postgres, host: "{{ env_var('NOT_SET') }}"}
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    write(tmp_path / "my project/dbt_project.yml", "\ufeffname: n\r\nprofile: p\r\n")
    write(tmp_path / "my project/profiles.yml", PROFILES)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "my project"


def test_found_from_a_subfolder_or_the_environment(root, monkeypatch):
    with pytest.raises(SetupError, match=r"no dbt_project.yml in .* or above it.*--project-dir"):
        Project.find(DbtOptions())
    (root / "a/b").mkdir(parents=True)
    monkeypatch.chdir(root / "a/b")
    assert Project.find(DbtOptions()).root == root
    monkeypatch.chdir(root.parent)
    monkeypatch.setenv("DBT_PROJECT_DIR", root.name)
    assert Project.find(DbtOptions()).root == root


def test_paths_follow_the_project_file(root, monkeypatch):
    append(
        root / "dbt_project.yml", "analysis-paths: [\"{{ env_var('Q', 'q') }}\"]\ntarget-path: o"
    )
    project = project_at(root)
    assert (project.model_paths, project.analysis_paths) == ((root / "models",), (root / "q",))
    assert project.target_path == root / "o"
    monkeypatch.setenv("DBT_TARGET_PATH", "elsewhere")
    assert project_at(root).target_path == root / "elsewhere"


def test_flag_beats_environment_beats_profile(root, monkeypatch):
    assert project_at(root).connection().target == "dev"
    monkeypatch.setenv("WANTED", "prod")
    assert project_at(root, vars="engine: snowflake").connection().adapter == "snowflake"
    monkeypatch.setenv("DBT_TARGET", "dev")
    assert project_at(root).connection().target == "dev"
    monkeypatch.setenv("DBT_ENGINE_TARGET", "prod")
    assert project_at(root).connection().target == "prod"
    assert project_at(root, target="dev").connection().target == "dev"


def test_profiles_are_looked_for_where_dbt_looks(root, tmp_path, monkeypatch):
    def folder():
        return project_at(root).connection().profiles_dir

    assert folder() == str(root)
    for place in (tmp_path / "home/.dbt", tmp_path):
        write(place / "profiles.yml", PROFILES)
        assert folder() == str(place)
    monkeypatch.setenv("DBT_PROFILES_DIR", "home/.dbt")
    assert folder() == str(tmp_path / "home/.dbt")


@pytest.mark.parametrize(("version", "target"), [("1.11.2", "dev"), ("1.12.0", "prod")])
def test_dotenv_counts_only_where_dbt_reads_it(root, monkeypatch, version, target):
    write(root / ".env", "DBT_TARGET=prod\n")
    monkeypatch.chdir(root)
    monkeypatch.setattr(
        "importlib.metadata.distributions", lambda name: [mock.Mock(version=version)]
    )
    with mock.patch.dict(os.environ):
        assert project_at(root).connection().target == target


def test_the_stamp_follows_the_data_and_not_the_password(root, monkeypatch):
    first = project_at(root).connection().stamp
    monkeypatch.setenv("PW", "new")
    assert project_at(root).connection().stamp == first
    monkeypatch.setenv("HOST", "b")
    second = project_at(root).connection().stamp
    identity = project_at(root).connection().identity
    write(root / "target/run/n/models/tests.yml/unique_m_id.sql", "select 1")
    assert project_at(root).connection().stamp == second
    write(root / "target/run/n/models/m.sql", "create table m")
    assert len({first, second, project_at(root).connection().stamp}) == 3
    assert project_at(root).connection().identity == identity


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "qa"}, "no target qa.*dev, prod, needy"),
        ({"profile": "q"}, "no profile q; it has p"),
        ({"profiles_dir": "nowhere"}, "no profiles.yml in .*nowhere"),
        ({"target": "needy"}, "needs the environment variable NOT_SET"),
        ({"vars": "[1]"}, "--vars is not a YAML mapping"),
    ],
)
def test_a_wrong_option_is_named(root, options, message):
    with pytest.raises(SetupError, match=message):
        project_at(root, **options).connection()


def test_a_broken_profile_is_not_quoted(root):
    write(root / "profiles.yml", "p:\n  password: !hunter2\n")
    with pytest.raises(SetupError, match="not valid YAML at line 2") as caught:
        project_at(root).connection()
    assert "hunter2" not in str(caught.value)


def test_defer(root, rich, monkeypatch):
    with pytest.raises(UsageError, match="--defer needs a state"):
        project_at(root, defer=True)
    for folder in ("prod", "target"):
        shutil.copytree(rich / "target", root / folder)
    with pytest.raises(UsageError, match="which a parse overwrites"):
        project_at(root, defer=True, state="target")
    assert "model.rich.lines" in project_at(root, defer=True, state="prod").production().by_id
    assert project_at(root, state="prod").production() is None
    monkeypatch.setenv("DBT_DEFER", "true")
    assert project_at(root, state="prod").defer_state == root / "prod"
    assert project_at(root, state="prod", defer=False).defer_state is None


@pytest.mark.parametrize("folder", [".", "target"])
def test_a_manifest_alone_serves_offline(rich, tmp_path, folder):
    (tmp_path / folder).mkdir(exist_ok=True)
    shutil.copy(rich / "target/manifest.json", tmp_path / folder)
    assert "model.rich.lines" in project_at(tmp_path).catalog(offline=True).by_id
    with pytest.raises(SetupError, match=r"no dbt_project.yml.*--offline"):
        project_at(tmp_path).catalog()


def test_names_cover_disabled_and_unparsed_files(rich_copy):
    write(rich_copy / "analyses/Fresh.sql", "select 1")
    (rich_copy / "models/lines.sql").unlink()
    project = project_at(rich_copy)
    names = project.names()
    assert names["fresh"] == "analyses/Fresh.sql"
    assert names["retired"] == "models/retired.sql"
    assert names["order_history"] == "snapshots/history.sql"
    assert names["rates"] == "packages/partner/models/rates.sql"
    assert "customers" in names
    assert "lines" not in names
    assert project.packages == {"partner"}
    assert project.dbt_version >= (1, 10, 8)


def test_a_warm_load_imports_nothing_heavy(shop_copy):
    project_at(shop_copy).catalog()
    script = (
        "import sys; from tests.project.helpers import project_at;"
        "project = project_at(sys.argv[1]); project.catalog(); project.connection();"
        "print(*{'dbt', 'sqlglot', 'jinja2', 'filelock'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script, shop_copy]).strip()


def test_the_demo_never_overwrites(tmp_path):
    write(tmp_path / "dbt_project.yml", "mine")
    with pytest.raises(UsageError, match="not empty"):
        copy_demo(tmp_path)


@pytest.mark.parametrize(
    "target",
    [
        "{path: 'md:shop?motherduck_token=hunter2'}",
        """{attach: [{path: "dbname=shop password={{ env_var('PW') }}"}]}""",
        "{api_key: hunter2}",
        "{secrets: [{type: azure, connection_string: hunter2}]}",
        """{keyfile_json: {private_key: hunter2}, token: "{{ env_var('NOT_SET') }}"}""",
    ],
)
def test_dbts_messages_lose_a_secret_wherever_the_profile_keeps_it(tmp_path, monkeypatch, target):
    monkeypatch.setenv("PW", "hunter2")
    write(tmp_path / "profiles.yml", f"p: {{outputs: {{dev: {target}}}}}")
    redactor = redactor_for(tmp_path / "profiles.yml", {})
    assert redactor.clean("Can't open shop with hunter2") == "Can't open shop with ***"
