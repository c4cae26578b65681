"""`verify` with the project's macros, rendered by real dbt."""

import pytest

from ssev_dbt.output.strict_json import to_json
from tests.support.shop import dbt

MACROS = """
{% macro doubled(column, times=2) %}({{ column }} * {{ times }}){% endmacro %}
{% macro done() %}complete{% endmacro %}
{% macro nothing() %}{% endmacro %}
{% macro rows_of(table) %}select * from {{ table }} -- all of them
{% endmacro %}
{% macro setting(name) %}{{ adapter.dispatch('setting')(name) }}{% endmacro %}
{% macro default__setting(name) %}{% set read = env_var %}{{ read(name) }}{% endmacro %}
{% macro fetched(sql) %}{{ run_query(sql)[0][0] if execute }}{% endmacro %}
{% macro any_var(name) %}{{ var(name) }}{% endmacro %}
{% macro pepper() %}{{ var('seasoning') }}{% endmacro %}
{% macro login() %}{{ target.path }}{% endmacro %}
{% macro width(table) %}{{ adapter.get_columns_in_relation(table) | length }}{% endmacro %}
{% macro wipe() %}1; drop table orders{% endmacro %}
"""
TOTAL = (
    "select sum({{ doubled('order_total') }}){{ nothing() }} as total {# twice #}\r\n"
    "from orders where status = '  {{- done() }}d';"
)


@pytest.fixture
def api(ssev, monkeypatch):
    monkeypatch.setenv("HIDDEN", "swordfish")
    ssev.write("macros/all.sql", MACROS)
    from_environment = """vars: {seasoning: "{{ env_var('HIDDEN') }}"}\n"""
    ssev.write("dbt_project.yml", ssev.read("dbt_project.yml") + from_environment)
    [[total]] = ssev.sql("select sum(order_total) * 2 from orders where status = 'completed'")
    with ssev.api(masked=True) as api:
        api.total = total
        yield api


def test_what_is_written_keeps_the_calls_and_gives_the_same_rows(ssev, api):
    candidates = [
        TOTAL,
        "select 2 * sum(order_total) as total from orders where status = 'completed'",
        "select sum({{ dbt.safe_cast(doubled('order_total', times=2), 'decimal(18, 2)') }}) "
        "as total from ({{ rows_of(ref('orders')) }}) as o where status = 'completed'",
    ]
    answer = api.verify("twice the total", candidates, write=True, kind="model", name="twice")
    assert [it.status for it in answer.candidates] == ["ran"] * 3
    assert (answer.rows, answer.confidence) == (((api.total,),), "high")
    written = ssev.read(answer.files[0])
    assert "{{ doubled('order_total') }}" in written and "{{ ref('orders') }}" in written
    assert not list(ssev.root.glob("analyses/call_*"))
    api.close()
    dbt(ssev.root, "build", "--select", "twice")
    assert ssev.sql("select total from twice") == [[api.total]]


def test_a_pick_keeps_the_calls(ssev, api):
    split = api.verify("the total", [TOTAL, "select sum(order_total) as total from orders"])
    assert split.status == "split"
    number = next(n for n, it in enumerate(split.readings, 1) if "doubled" in it.dbt_sql)
    picked = api.generate("the total", pick=number)
    assert picked.rows == ((api.total,),) and "{{ doubled(" in ssev.read(picked.files[0])


def test_no_secret_or_value_can_be_rendered(api):
    refused = {
        "{{ env_var('HIDDEN') }}": "env_var() can't be used",
        "{{ doubled(env_var('HIDDEN')) }}": "env_var() can't be used",
        """{{ doubled("{{ env_var('HIDDEN') }}") }}""": "no Jinja in it",
        "{{ doubled(target.path) }}": "must be a literal",
        "{{ doubled.__globals__() }}": "no macro",
        "{{ var('seasoning') }}": "var() can't be used",
        "{% set a = 1 %}1": "not a call",
        "{{ setting('HIDDEN') }}": "through default__setting, uses env_var",
        "{{ fetched('select email from customers') }}": "uses run_query",
        "{{ any_var('seasoning') }}": "a var that it does not name",
        "{{ pepper() }}": "the var seasoning",
        "{{ login() }}": "target.path",
        "{{ width({'identifier': 'orders'}) }}": "only plain names",
        "{{ dubled('1') }}": "Did you mean doubled?",
        "* from ({{ rows_of(ref('nope')) }})": "nope",
        "* from ({{ rows_of('orders') }})": "with no ref()",
        "{{ wipe() }}": "more than one statement",
        "{{ doubled(1, 2, 3) }}": "dbt can't render",
    }
    pairs = list(refused.items())
    for some in (pairs[:6], pairs[6:12], pairs[12:]):
        answer = api.verify("anything", [f"select {text}" for text, _ in some])
        for candidate, (_, cause) in zip(answer.candidates, some, strict=True):
            assert candidate.status == "refused" and cause in candidate.error
        assert "swordfish" not in to_json(answer)
    as_text = api.verify("anything", ["""select '{{ env_var("HIDDEN") }}' as t"""])
    assert as_text.candidates[0].status == "ran" and "swordfish" not in to_json(as_text)
