import pytest

from ssev_dbt.core.config import load_settings
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.settings import ModelSpec
from ssev_dbt.project.yaml_edit import add_rule

# As users of the first release stored it. It must open whole in every later one.
FORMAT_1 = """\
version: 1
models:
  - plain
  - {name: own, base_url: "http://127.0.0.1:1/v1", api_key_env: KEY, api_version: 2024-10-21,
     max_tokens: 900, reasoning_effort: low}
base_url: http://127.0.0.1:2/v1
model_timeout: 30
effort: thorough
voting: rwma
vote_on: sql
generators: 7
query_timeout: 5
max_bytes: 1.5 GB
allow_functions: [tidy]
samples: false
sample_hours: 2
personal_columns: ["*.nickname"]
context_tokens: 900
deep_steps: 9
deep_tokens: 5000
select: tag:mart
exclude: [secret]
rules: [Leave out Zürich.]
terms: {big: over 100}
"""


def load(folder, text, **flags):
    (folder / "ssev.yml").write_bytes(text.encode())
    return load_settings(folder, flags)


@pytest.mark.parametrize("saved", [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n")])
def test_format_1_opens_whole(tmp_path, saved):
    settings = load(tmp_path, saved)
    own = ModelSpec("own", "http://127.0.0.1:1/v1", "KEY", "2024-10-21", 900, "low")
    assert settings.conditions == ()
    names = [name for name in settings.__struct_fields__ if name != "conditions"]
    assert [getattr(settings, name) for name in names] == [
        (ModelSpec("plain"), own),
        "http://127.0.0.1:2/v1",
        *(30, "thorough", "rwma", "sql", 7, 5, 1_500_000_000, ("tidy",), False, 2),
        *(("*.nickname",), (), 900, 9, 5000, ("tag:mart",), ("secret",), ("Leave out Zürich.",)),
        {"big": "over 100"},
    ]


def test_flag_beats_environment_beats_file(tmp_path, monkeypatch):
    assert load(tmp_path, "effort: Single").effort == "single"
    monkeypatch.setenv("SSEV_EFFORT", "thorough")
    assert load(tmp_path, "effort: single", effort=None).effort == "thorough"
    assert load(tmp_path, "effort: single", effort="deep").effort == "deep"


def test_a_model_named_by_flag_keeps_its_stored_endpoint(tmp_path):
    assert load(tmp_path, FORMAT_1, models=("own",)).models[0].api_key_env == "KEY"


def test_a_flag_adds_to_the_teams_exclusions(tmp_path):
    assert load(tmp_path, "exclude: a", exclude=("b",)).exclude == ("a", "b")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("efort: single", "Did you mean `effort`"),
        ("Effort: single", "Did you mean `effort`"),
        ("effort: thorogh", "Did you mean `thorough`"),
        ("models: [{name: a, baseurl: b}]", "Did you mean `base_url`"),
        ("query_timeout: -1", "`query_timeout`"),
        ("rules:\n  - revenue: net of refunds", "quotes"),
        ("models: [{name: a, api_key: hunter2}]", "api_key_env"),
        ("version: 2", "Upgrade"),
        ("version: '1'\nmax_bytes: lots", "such as 10 GB"),
        ("- a", "name: value"),
        ("a: b\n\tc: d", "line 2.*tabs"),
        ("```yaml\neffort: single\n```", "code fence"),
        ("exclude: a\nexclude: b", "twice"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, says):
    with pytest.raises(UsageError, match=says) as raised:
        load(tmp_path, text)
    assert "hunter2" not in str(raised.value)


def test_a_misnamed_file_is_not_passed_over(tmp_path):
    (tmp_path / "ssev.yaml").write_text("samples: false")
    with pytest.raises(UsageError, match="Rename"):
        load_settings(tmp_path, {})


@pytest.mark.parametrize(
    "before",
    [
        "",
        "# only a comment",
        "effort: single  # why\r\n",
        "# top\nrules:\n  - old  # kept\neffort: single\n",
        "rules:\n- old\n",
        "rules:\neffort: single\n",
    ],
)
def test_a_rule_is_added_with_every_line_kept(tmp_path, before):
    (tmp_path / "ssev.yml").write_bytes(before.encode())
    rule = 'For "x": {{ y }} # z'
    after = add_rule(tmp_path, rule).read_bytes().decode()
    assert load_settings(tmp_path, {}).rules[-1] == rule
    assert all(line in after for line in before.splitlines(keepends=True))
