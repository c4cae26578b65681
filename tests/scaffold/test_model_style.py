"""The project's own formatter, folders and names, and merging into YAML that a person edited."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.runner import find_program
from ssev_dbt.project.yaml_edit import dump
from ssev_dbt.project.yaml_merge import entry_digests, merge_entry
from ssev_dbt.scaffold.conventions import NamingConventions
from tests.support.command import fenced

MESSY = "SELECT status,count(*) AS n from orders WHERE channel NOT LIKE '{%}' group by status"
SQLFLUFF = """[sqlfluff]
dialect = duckdb
templater = dbt
[sqlfluff:templater:jinja]
library_path = hooks
[sqlfluff:rules:capitalisation.keywords]
capitalisation_policy = upper
"""


def installed(name):
    return find_program(name) or pytest.skip(f"{name} is not installed")


def test_sqlfmt_has_nothing_left_to_change(ssev):
    program = installed("sqlfmt")
    ssev.write("pyproject.toml", "[tool.sqlfmt]\nline_length = 50\n")
    ssev.llm.reply(fenced(MESSY.replace("{%}", "x%")))
    answer = ssev.ask("x", "--as=model", "--name=m")
    assert answer["warnings"] == [] and "\nfrom orders\nwhere" in answer["sql"]
    check = [program, "--check", "--reset-cache", answer["files"][0]]
    assert subprocess.run(check, cwd=ssev.root, capture_output=True).returncode == 0


def test_sqlfluff_restyles_and_runs_none_of_the_projects_code(ssev):
    installed("sqlfluff")
    ssev.write(".sqlfluff", SQLFLUFF)
    ssev.write("hooks/__init__.py", f"open({str(ssev.root / 'ran')!r}, 'w')")
    ssev.llm.reply(fenced(MESSY))
    answer = ssev.ask("x", "--as=model", "--dry-run")
    assert answer["warnings"] == [] and answer["dbt_sql"].startswith("WITH orders AS (")
    assert "GROUP BY status" in answer["sql"] and "'{%}'" in answer["sql"]

    ssev.llm.reply(fenced(f"-- sqlfluff:templater:jinja:library_path:hooks\n{MESSY}"))
    assert "not in its style" in ssev.ask("x", "--as=model", "--dry-run")["warnings"][0]
    assert not (ssev.root / "ran").exists()


def test_a_fix_that_changes_the_meaning_is_not_taken_though_the_rows_agree(ssev):
    installed("sqlfluff")
    ssev.write(".sqlfluff", SQLFLUFF)
    ssev.llm.reply("select count(*) as n from orders where status = null or order_id < 9")
    answer = ssev.ask("x", "--as=model", "--dry-run")
    assert "WHERE status = null" in answer["dbt_sql"]


def source(name, table):
    return Table(f"{name}.{table}", table, "source", refs=(("source", name, table),))


def conventions(*paths):
    """A path may end in `<source.table`, its parent."""
    tables = []
    for path, _, parent in (each.partition("<") for each in paths):
        name = path.rpartition("/")[2]
        own = Table(name, name, package="p", path=f"models/{path}.sql", parents=(parent,))
        tables += [own, *([source(*parent.split("."))] if parent else [])]
    project = SimpleNamespace(name="p", root=Path("/p"), model_paths=(Path("/p/models"),))
    return NamingConventions(project, Catalog("duckdb", tuple(tables)), layered=True)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ([], "staging/stripe/stg_stripe__payments"),
        (["staging/stg_orders<shop.orders"], "staging/stg_payments"),
        (["staging/shop/stg_shop__orders<shop.orders"], "staging/stripe/stg_stripe__payments"),
        (["1_clean/stage_shop_orders<shop.orders"], "1_clean/stage_stripe_payments"),
        (["stg/pay/stg_fees<stripe.fees", "stg/stg_a<shop.a"], "stg/pay/stg_payments"),
    ],
)
def test_a_staging_model_is_placed_and_named_like_the_others(paths, expected):
    assert conventions(*paths).staging_path(source("stripe", "raw_payments")) == Path(
        "/p/models", expected
    )


def test_a_mart_goes_beside_what_it_reads_with_the_usual_prefix():
    learned = conventions(
        "marts/core/fct_a", "marts/core/dim_b", "marts/finance/fct_c", "utils/days"
    )
    assert learned.mart_folder() == Path("/p/models/marts/core")
    assert learned.mart_folder([Table("fct_c", "fct_c")]) == Path("/p/models/marts/finance")
    assert (learned.mart_prefix(False), learned.mart_prefix(True)) == ("fct_", "dim_")
    assert conventions("marts/orders", "marts/items", "marts/fct_c").mart_prefix(False) == ""


def entry(*columns):
    return {"name": "m", "columns": [{"name": n, "data_tests": list(t)} for n, *t in columns]}


def test_a_merge_touches_only_its_own_entry_in_a_shared_crlf_file():
    before = "\ufeffx: &t [a]  # one\nmodels:\n- {name: a,   tags: *t}\n# about m\n"
    after = "\n\n# about z\n- name:   z\n  description: '{{ doc(\"z\") }}'\n"
    own = "- name: m\n  columns:\n  - name: a\n    tests: [unique, mine]  # why"
    text = (before + own + after).replace("\n", "\r\n")
    labels = {"accepted_values": {"values": ["no", "1"]}}
    fresh = entry(("a", "not_null"), ("b", labels))
    new, retired = merge_entry(text, Path("f"), fresh, entry_digests(entry(("a", "unique"))))
    plain = new.replace("\r\n", "\n")
    assert plain.startswith(before) and plain.endswith(after) and "# why" in plain
    assert (retired, new.count("\n")) == ([], new.count("\r\n"))
    assert yaml.safe_load(new)["models"][1]["columns"] == [
        {"name": "a", "tests": ["mine", "not_null"]},
        {"name": "b", "data_tests": [labels]},
    ]


def test_a_test_that_a_person_removed_or_tuned_stays_that_way():
    ours = entry(("a", "unique", "not_null"))
    tuned = dump({"models": [entry(("a", {"unique": {"config": {"severity": "warn"}}}))]})
    assert merge_entry(tuned, Path("f"), ours, entry_digests(ours)) == (tuned, [])


def test_an_entry_built_on_an_outside_anchor_is_refused():
    text = "x: &c [{name: a}]\nmodels:\n  - name: m\n    columns: *c\n"
    with pytest.raises(UsageError, match="no YAML alias"):
        merge_entry(text, Path("f"), entry(("a",)), "")
