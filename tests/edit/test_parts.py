"""Replies, layout, Jinja and YAML, with no dbt."""

import pytest

from ssev_dbt.core.errors import Refused
from ssev_dbt.edit.jinja_rules import refuse_new_jinja
from ssev_dbt.edit.layout import with_old_layout
from ssev_dbt.edit.reply import read_change, split_reply
from ssev_dbt.edit.schema_yaml import ColumnChanges, EntryName, with_columns
from ssev_dbt.project.macro_calls import MacroCode, ProjectMacros

OLD = """
{{ config(materialized='table') }}
-- Orders.
select 
    id,  -- the key
    {{ cents('amount') }} as amount,
    status
from {{ ref('o') }}  {# all #}
where days < 30  -- a month

"""  # noqa: W291
FLAT = "SELECT id, {{cents('amount')}} AS amount, status FROM {{ ref('o') }} WHERE days < 30"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    status\n", "    status,\n    city\n"),
        ("    status\n", "    -- where\n    city,\n    status\n"),
        ("    id,  -- the key\n", ""),
        (" as amount,\n    status\n", " as amount\n"),
        ("30  -- a month", "60  -- two months"),
        ("where days < 30  -- a month\n", "where days < 30  -- a month\n  and id > 0\n"),
        ("'table'", "'view'"),
        ("-- Orders.", "-- All orders."),
    ],
)
def test_a_careful_reply_is_taken_as_it_is(old, new):
    wanted = OLD.replace(old, new)
    assert with_old_layout(OLD, wanted.strip(), "duckdb") == wanted


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("< 30", "< 60"),
        ("status", "status, city"),
        ("status", "lower(status) as status"),
        ("id,", "o.id,"),
        ("id,", "coalesce(id, 0) as id,"),
    ],
)
def test_a_careless_reply_changes_only_the_code(old, new):
    assert with_old_layout(OLD, FLAT.replace(old, new), "duckdb") == OLD.replace(old, new)


def test_a_reply_that_only_restyles_or_drops_the_config_changes_nothing():
    assert with_old_layout(OLD, FLAT, "duckdb") == OLD


FILES = {"models/a.sql": "select\n    x,\n    y\nfrom t\n", "models/up/b.sql": "select 1 as x\n"}


def change_in(reply):
    return read_change(split_reply(reply)[0], FILES)


def test_whole_files_and_pieces_go_to_the_files_named():
    change = change_in(
        "**File: `b`**\n```sql\nselect 2 as x\n```\nFile: models/a.sql\n```sql\n"
        "<<<<<<< SEARCH\n  y\n=======\n    z\n>>>>>>> REPLACE\n```\nRenamed: y | z."
    )
    assert change.texts["models/a.sql"] == "select\n    x,\n    z\nfrom t\n"
    assert change.texts["models/up/b.sql"].strip() == "select 2 as x"
    assert change.renamed == {"y": "z"}
    assert change_in("select x from t").texts["models/a.sql"].strip() == "select x from t"


@pytest.mark.parametrize(
    "reply",
    [
        "File: ../profiles.yml\n```sql\nselect 1\n```",
        "<<<<<<< SEARCH\nnowhere\n=======\nx\n>>>>>>> REPLACE",
        "<<<<<<< SEARCH\n=======\nx\n>>>>>>> REPLACE",
    ],
)
def test_an_unknown_file_or_place_is_refused(reply):
    with pytest.raises(Refused):
        change_in(reply)


BODIES = {
    "cents": "{{ x }} / 100",
    "asks": "{% do run_query('select 1') %}",
    "outer": "{{ asks() }}",
    "login": "'{{ target.password }}'",
    "hooked": "{{ config(post_hook='drop table t') }}",
}
MACROS = ProjectMacros(MacroCode(name, "p", body) for name, body in BODIES.items())
HOOKED = (
    "{% set hooks = ['analyze t'] %}{{ config(post_hook=hooks) }}"
    "select '{{ env_var('REGION') }}' as r"
)


@pytest.mark.parametrize(
    "added",
    [
        "{{ cents('a') }} {{ p.cents('b') }} {{ var('x', 1) }} {{ ref('t') }} {{ this }}",
        "{% for k in ['a', 'b'] %}{{ k.upper() }}{{ ',' if not loop.last }}{% endfor %}",
        "{{ config(materialized='view', tags=['daily']) }}",
    ],
)
def test_jinja_that_only_writes_sql_is_allowed(added):
    refuse_new_jinja(HOOKED, HOOKED + added, MACROS)


@pytest.mark.parametrize(
    "new",
    [
        HOOKED.replace("REGION", "PASSWORD"),
        HOOKED.replace("analyze t", "drop table t"),
        HOOKED.replace("{{ config(post_hook=hooks) }}", ""),
        HOOKED.replace("{{ config", "{% do hooks.append('drop table t') %}{{ config"),
        *(
            HOOKED + added
            for added in (
                "-- {{ env_var('KEY') }}",
                "{{ outer() }}",
                "{{ login() }}",
                "{{ hooked() }}",
                "{{ var('api_key') }}",
                "{{ var('api_' ~ 'key') }}",
                "{% set f = run_query %}{{ f('select 1') }}",
                "{% if false %}{% set adapter = 1 %}{% endif %}{{ cents(adapter) }}",
                "{% call statement() %}select 1{% endcall %}",
                "{{ config(grants={'select': ['public']}) }}",
                "{{ config({'pre-hook': 'x'}) }}",
                "{{ config(alias='customers') }}",
                "{{ config(unique_key='1); drop table t') }}",
                "{{ target.user }}",
                "{{ ref(var('x')) }}",
                "{{ ref('t').render() }}",
                "{% if %}",
            )
        ),
    ],
)
def test_other_jinja_is_refused(new):
    with pytest.raises(Refused):
        refuse_new_jinja(HOOKED, new, MACROS)


YAML = """version: 2
models:
  - name: a  # ours
    columns:
      - name: x
        description: >
          Old words.
        tests: [unique]

      - name: y  # goes
        description: "{{ doc('y') }}"

      - name: z  # last

  # about b
  - name: b
"""
NEW = {"name": "n", "description": "yes"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_yaml_keeps_every_other_byte(newline):
    changes = ColumnChanges([NEW], ["y"], {"x": "no"}, {"x": "New: words"})
    wanted = (
        YAML.replace("name: x", "name: 'no'")
        .replace(">\n          Old words.", "'New: words'")
        .replace("      - name: y  # goes\n        description: \"{{ doc('y') }}\"\n\n", "")
        .replace("# last\n", "# last\n\n      - name: n\n        description: 'yes'\n")
    )
    found = with_columns(YAML.replace("\n", newline), EntryName("models", "a"), changes)
    assert found == wanted.replace("\n", newline)


def test_an_entry_gets_its_first_column_and_a_shared_list_is_left():
    changes = ColumnChanges([NEW], [], {}, {})
    added = "    columns:\n      - name: n\n        description: 'yes'\n"
    assert with_columns(YAML, EntryName("models", "b"), changes) == YAML + added
    shared = YAML.replace("columns:", "columns: &all") + "    columns: *all\n"
    for name in "ab":
        with pytest.raises(LookupError):
            with_columns(shared, EntryName("models", name), changes)


def test_a_version_gets_its_own_column_and_takes_none_from_the_others():
    text = YAML + "    columns: [{name: x}]\n    versions:\n      - v: 1\n      - v: 2\n"
    added = "        columns:\n          - name: n\n            description: 'yes'\n"
    second = EntryName("models", "b", "2")
    assert with_columns(text, second, ColumnChanges([NEW], [], {}, {})) == text + added
    with pytest.raises(LookupError):
        with_columns(text, second, ColumnChanges([], ["x"], {}, {}))
