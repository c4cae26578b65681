"""`check` where dbt itself has to run: hand-written Jinja, a parse that fails, and --state."""

import shutil

import pytest

from ssev_dbt.project.compiled import plain_sql
from tests.support import breakage
from tests.support.answers import answered, answered_shop  # noqa: F401
from tests.support.breakage import cause_of


@pytest.fixture
def ssev(answered):  # noqa: F811
    return answered


def names(report, *statuses):
    return {file["name"] for file in report["files"] if not statuses or file["status"] in statuses}


@pytest.mark.parametrize(
    ("code", "sql"),
    [
        ("{{ config(tags=['x']) }}{# it's #}select '{{ '{' }}%}'", "select '{%}'"),
        (
            "-- it's\nselect 'a' from {{ ref('b') }} -- '",
            "-- it's\nselect 'a' from {{ ref('b') }} -- '",
        ),
        ("""select '{{ var("x") }}'""", None),
        ("""select '{{ ref("orders") }}' as relation""", None),
        ("select * from {{ ref(var('x')) }}", None),
        ("select 1 -- {{ this }}", None),
    ],
)
def test_which_jinja_needs_dbt(code, sql):
    assert plain_sql(code) == sql


def test_jinja_is_compiled_and_one_broken_file_hides_no_other(ssev):
    pending = """'{{ var("status", "pending") }}'"""
    ssev.write("analyses/open.sql", ssev.read("analyses/open.sql").replace("'pending'", pending))
    totals = "select {{ 'order_total' }} from {{ ref('int_order_totals') }}"
    ssev.write("analyses/my own, [all]/totals.sql", totals)
    ssev.write("analyses/wrong.sql", "select {{ 'nope' }} from {{ ref('orders') }}")
    cast = "'select cast(upper(email[:8]) as int) from ' ~ ref('customers')"
    ssev.write("analyses/a_leak.sql", f"{{% do run_query({cast}) %}} select 1")
    ssev.write("analyses/b_typo.sql", "select {{ no_such_macro() }}")
    manifest = ssev.read("target/manifest.json")

    report = ssev.json("check", "--all", code=1)
    assert "nope" in cause_of(report, "analyses/wrong.sql", "run")
    assert "KIRA" not in cause_of(report, "analyses/a_leak.sql", "compile")
    assert "'no_such_macro' is undefined" in cause_of(report, "analyses/b_typo.sql", "compile")
    assert names(report, "failed") == {"wrong", "a_leak", "b_typo"}
    assert names(report, "stale") == {"open"}
    assert ssev.read("target/manifest.json") == manifest

    assert ssev.json("approve", "open")["renewed"]
    assert "value: pending" in ssev.read("analyses/open.yml")


def test_a_deleted_model_fails_its_readers_and_the_rest_are_checked(ssev):
    ssev.sql("delete from orders where status = 'pending'")
    with breakage.deleted_model(ssev, "models/staging/stg_customers.sql"):
        before = ssev.files()
        report = ssev.json("check", code=1)
        assert ssev.files() == before
    assert "stg_customers" in cause_of(report, "models/marts/customers.sql", "compile")
    assert "customers" in cause_of(report, "analyses/by_country.sql", "compile")
    assert cause_of(report, "analyses/open.sql", "missing_value")
    assert names(report, "passed") == {"listing", "fanned", "none"}


def test_state_takes_what_a_change_touches(ssev):
    def checked():
        return names(ssev.json("check", "--all", "--state=base"))

    def use_macro(text):
        ssev.write("macros/zero.sql", f"{{% macro zero() %}}{text}{{% endmacro %}}")

    assert "no manifest.json" in ssev("check", "--state=base", code=2).stderr
    assert "target folder" in ssev("check", "--state=target", code=2).stderr
    (ssev.root / "base").mkdir()
    shutil.copy(ssev.root / "target/manifest.json", ssev.root / "base")
    ssev.write("analyses/none.sql", ssev.read("analyses/none.sql").replace("\n", "\r\n"))
    assert checked() == set()

    ssev.write("analyses/open.sql", "-- mine\n" + ssev.read("analyses/open.sql"))
    ssev.write("analyses/new.sql", "select 1")
    ssev("approve", "fanned")
    assert checked() == {"open", "new", "fanned"}

    use_macro("0")
    path = "models/staging/stg_products.sql"
    ssev.write(path, ssev.read(path) + "where {{ zero() }} = 0")
    assert checked() == {"open", "new", "fanned", "listing"}

    shutil.copy(ssev.root / "target/manifest.json", ssev.root / "base")
    use_macro("1 - 1")
    assert checked() == {"listing"}
