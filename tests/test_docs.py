"""The manual names what the program has, and nothing else."""

import re
from pathlib import Path

import click
import pytest

from ssev_dbt.cli.main import cli
from ssev_dbt.core.evidence import Evidence
from ssev_dbt.core.settings import Settings

ROOT = Path(__file__).parents[1]
COMMANDS = cli.list_commands(click.Context(cli))


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def first_cells(text):
    """The code words in the first column of each table."""
    cells = re.findall(r"^\|([^|]*)\|", text, re.MULTILINE)
    return set(re.findall(r"`([\w-]+)`", " ".join(cells)))


def documented(heading):
    return first_cells(page("commands.md").split(f"\n## {heading}\n")[1].split("\n## ")[0])


def flags(name):
    options = cli.get_command(click.Context(cli), name).params
    return {f for each in options for f in (*each.opts, *each.secondary_opts) if f.startswith("--")}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_the_options_of_its_help(name):
    assert flags(name) - documented("Shared options") == documented(name)


def test_each_shared_option_exists():
    assert documented("Shared options") <= set().union(*map(flags, COMMANDS))


def test_each_setting_and_stored_field_is_documented():
    keys = set(Settings.__struct_fields__) - {"conditions"}  # written inside `rules` and `terms`
    assert first_cells(page("settings.md").split("## Limits")[0]) == keys
    assert first_cells(page("method.md").split("## Evidence")[1]) == set(Evidence.__struct_fields__)


def test_each_link_leads_to_a_file():
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), (path.name, target)


def test_each_link_to_a_section_finds_its_heading():
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")):
        links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", path.read_text(encoding="utf-8"))
        for target, anchor in links:
            text = (path.parent / target if target else path).read_text(encoding="utf-8")
            headings = re.findall(r"(?m)^#+ (.+)", text.lower())
            anchors = {re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings}
            assert anchor in anchors, (path.name, target, anchor)


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.+?\]\(docs/(.+?)\)", (ROOT / "README.md").read_text("utf-8"))
    assert sorted(listed) == sorted(path.name for path in ROOT.glob("docs/*.md"))


def test_the_architecture_names_files_and_functions_that_exist():
    named = re.findall(r"`([\w./]+(?:\.py|\.md|/))(?:::(\w+))?`", page("architecture.md"))
    missing = []
    for path, name in set(named) - {("file.py", "name"), ("target/ssev/", "")}:
        file = ROOT / "ssev_dbt" / path
        if not file.exists():
            file = ROOT / path
        definition = re.compile(rf"^(def |class )?{name}\b", re.MULTILINE)
        if not file.exists() or (name and not definition.search(file.read_text(encoding="utf-8"))):
            missing.append((path, name))
    assert len(named) > 40
    assert not missing
