import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ssev_dbt.core.config import load_settings
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.yaml_edit import add_rule

FILES = [
    "",
    "# only a comment",
    "---\n",
    "--- # nothing yet\n...\n",
    "null\n",
    "{}",
    "{version: 1, effort: single}  # tail\n",
    '{\n  "version": 1,\n  "rules": ["a"]\n}\n',
    "{rules: , effort: single,}",
    "{rules: a}",
    "{effort: }",
    "---\neffort: single\n...\n",
    "%YAML 1.1\n---\nsamples: no # kept\n",
    "  effort: single\n  samples: off",
    "terms:\n  net: |-\n    less refunds",
    "terms:\n  net: |\n    less refunds\n# tail\n",
    "rules:",
    "rules:   # none yet\neffort: single\n",
    "rules:\n  # - an old one\n\neffort: single\n",
    "rules: ~ # none\n",
    "rules: []\n",
    "rules: [a, 'b',] # tail\n",
    "rules: [\n  a, # first\n  b # second\n]\n",
    "rules: one rule # tail\n",
    "rules: >\n  folded\n  text\neffort: single\n",
    "'rules':\n- a # first\n# tail\neffort: single\n",
    "rules:\n    -   a\n    -   b",
    "rules:\n  - >\n    folded\n\n# tail\neffort: single\n",
    "rules:\n  - |-\n    - a dash",
    "rules:\n  - a long\n    plain rule\n",
    "rules: &unused\n  - é 😀\neffort: single\n",
    "select: &shared [a]\nrules: *shared # tail\n",
    "terms: {net: &net less refunds}\nrules:\n  - *net\n",
    "rules: &one a\nterms: {net: *one}\n",
    "<<: {rules: [a], effort: single}\n",
    "models:\n  - &m {name: a, max_tokens: 5}\n  - <<: *m\n    name: b\n",
]


def added(folder, text, rule):
    (folder / "ssev.yml").write_bytes(text.encode())
    before = load_settings(folder, {})
    add_rule(folder, rule)
    assert load_settings(folder, {}) == replace(before, rules=(*before.rules, rule))
    return (folder / "ssev.yml").read_bytes().decode()


@pytest.mark.parametrize("text", FILES)
@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_any_valid_file_gains_the_rule_and_loses_nothing(tmp_path, text, bom, newline):
    after = added(tmp_path, bom + text.replace("\n", newline), "Status: 'no', [not] #1")
    assert after.startswith(bom)
    assert all(line[line.index("#") :] in after for line in text.split("\n") if "#" in line)
    if bom and "\n" in text:
        assert "\n" not in after.replace("\r\n", "")


@given(st.sampled_from(["no", "1.0", "~", "2024-01-01"]) | st.text(min_size=1), st.booleans())
def test_any_text_comes_back_as_it_went_in(tmp_path_factory, rule, flow):
    added(tmp_path_factory.mktemp("rule"), "rules: [_a_]" if flow else "rules:\n- _a_\n", rule)


def test_a_last_line_with_no_ending_gets_one(tmp_path):
    (tmp_path / "ssev.yml").write_text("rules:\n- |\n  a")
    assert add_rule(tmp_path, "b").read_text() == "rules:\n- |\n  a\n- b\n"


def test_a_list_that_another_setting_shares_is_left_alone(tmp_path):
    (tmp_path / "ssev.yml").write_text(text := "rules: &both [a]\nexclude: *both\n")
    with pytest.raises(UsageError, match="another setting"):
        add_rule(tmp_path, "b")
    assert (tmp_path / "ssev.yml").read_text() == text
