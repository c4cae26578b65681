import os
import shutil
import subprocess
import sys

import pytest

from ssev_dbt.core.errors import SetupError
from tests.project.helpers import append, project_at, wants_parse, write
from tests.support.shop import dbt, private_copy

OURS = "analyses:\n  - name: ours\n    config: {meta: {ssev: {format: 1}}}\n"


def move_in_old_model(root):
    write(root / "old.sql", "select 1")
    os.utime(root / "old.sql", (0, 0))
    (root / "old.sql").rename(root / "models/old.sql")


def edit_keeping_the_size(root):
    write(root / "models/lines.sql", "select 7 as id\n")


EDITS = {
    "new model": lambda root: write(root / "models/deep/new.sql", "select 1"),
    "old model moved in": move_in_old_model,
    "changed model": edit_keeping_the_size,
    "deleted model": lambda root: (root / "models/lines.sql").unlink(),
    "changed yaml": lambda root: append(root / "models/models.yml", "# note"),
    "changed macro": lambda root: append(root / "macros/cents.sql", "{# note #}"),
    "new seed": lambda root: write(root / "seeds/new.csv", "a\n1\n"),
    "project file": lambda root: append(root / "dbt_project.yml", "vars: {raw_schema: x}"),
    "profile": lambda root: append(root / "profiles.yml", "  target: twin\n"),
    "package file": lambda root: append(root / "packages/partner/models/rates.sql", "limit 1"),
    "new package": lambda root: write(root / "packages/p/dbt_project.yml", "name: p"),
    "removed package": lambda root: shutil.rmtree(root / "packages/partner"),
    "described analysis": lambda root: write(root / "analyses/a.yml", "analyses: [{name: a}]"),
    "model docs beside ours": lambda root: write(root / "analyses/a.yml", OURS + "models: []"),
    "no manifest": lambda root: (root / "target/manifest.json").unlink(),
}


@pytest.fixture(params=["first sight", "seen before"])
def root(request, rich_copy):
    """A new manifest is judged by dbt's records, and a known one by ours."""
    if request.param == "seen before":
        assert not wants_parse(rich_copy)
    return rich_copy


def test_the_users_own_manifest_is_used(root):
    assert not wants_parse(root)
    assert not wants_parse(root, target="dev", profile="rich", vars="{}")


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_needs_a_parse(root, edit):
    EDITS[edit](root)
    assert wants_parse(root)


@pytest.mark.parametrize(
    "options", [{"target": "prod"}, {"target": "twin"}, {"vars": "{raw_schema: other}"}]
)
def test_other_flags_need_a_parse(root, options):
    assert wants_parse(root, **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RICH_RAW", "x"),
        ("RICH_SCHEMA", "x"),
        ("DBT_TARGET", "prod"),
        ("RICH_TARGET_PATH", "target"),
    ],
)
def test_another_environment_needs_a_parse(root, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert wants_parse(root)


def test_an_older_profile_elsewhere_needs_a_parse(root, tmp_path):
    other = tmp_path / "profiles.yml"
    write(other, (root / "profiles.yml").read_text().replace("rich.duckdb", "other.duckdb"))
    os.utime(other, (0, 0))
    assert wants_parse(root, profiles_dir=str(tmp_path))


def test_our_own_analysis_needs_no_parse(root):
    write(root / "analyses/ours.sql", "select 1")
    write(root / "analyses/ours.yml", OURS)
    assert not wants_parse(root)
    append(root / "analyses/ours.yml", "    description: Approved since\n")
    assert not wants_parse(root)
    shutil.rmtree(root / "analyses")
    assert not wants_parse(root)


def test_an_edited_example_needs_a_parse(shop_copy):
    assert not wants_parse(shop_copy)
    append(shop_copy / "analyses/completed_orders_by_channel.sql", "limit 1")
    assert wants_parse(shop_copy)


def test_a_manifest_of_unknown_origin_is_used_only_offline(rich_copy):
    (rich_copy / "target/partial_parse.msgpack").unlink()
    assert not wants_parse(rich_copy, offline=True)
    assert wants_parse(rich_copy)
    (rich_copy / "profiles.yml").unlink()
    assert not wants_parse(rich_copy, offline=True)


def test_a_damaged_cache_changes_nothing(rich_copy):
    before = project_at(rich_copy).catalog()
    for path in (rich_copy / "target/ssev").iterdir():
        path.write_bytes(path.read_bytes()[:-3])
    assert not wants_parse(rich_copy)
    assert project_at(rich_copy).catalog() == before


def test_the_users_run_on_another_target_is_noticed(rich_copy):
    project = project_at(rich_copy)
    before = project.catalog()
    dbt(rich_copy, "parse", "--target", "prod")
    assert wants_parse(rich_copy)
    assert not wants_parse(rich_copy, target="prod")
    assert project.catalog() == before


def test_two_commands_at_once_each_get_their_own_target(rich, tmp_path):
    root = private_copy(rich, tmp_path / "both")
    write(root / "models/new.sql", "select 1")
    script = (
        "import sys; from tests.project.helpers import project_at;"
        "catalog = project_at(sys.argv[1], target=sys.argv[2]).catalog();"
        "print(catalog.by_id['model.rich.new'].relation.schema)"
    )
    # In a locale that can't hold the project's docs, too.
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    runs = [
        subprocess.Popen([sys.executable, "-c", script, root, t], stdout=subprocess.PIPE, env=env)
        for t in ("dev", "prod")
    ]
    assert [run.communicate()[0].strip() for run in runs] == [b"main", b"prod"]
    assert sorted(wants_parse(root, target=t) for t in ("dev", "prod")) == [False, True]


def test_a_failed_parse_gives_dbts_message_without_secrets(rich_copy, monkeypatch):
    monkeypatch.setenv("RICH_PASSWORD", "hunter2")
    append(rich_copy / "profiles.yml", """      password: "{{ env_var('RICH_PASSWORD') }}"\n""")
    write(rich_copy / "models/bad.sql", "select * from {{ ref(env_var('RICH_PASSWORD')) }}")
    with pytest.raises(SetupError, match=r"\A`dbt parse` failed: Compilation Error.*\Z") as caught:
        project_at(rich_copy).catalog()
    assert "models/bad.sql" in str(caught.value).replace("\\", "/")
    assert "'***' which was not found" in str(caught.value)
    assert wants_parse(rich_copy)
