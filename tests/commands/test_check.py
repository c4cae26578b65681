"""`check` against the live warehouse, on files that need no dbt run."""

import pytest

from ssev_dbt.review.probe_log import MANY_FILES
from tests.support import breakage
from tests.support.answers import ANSWERS, answered, answered_shop  # noqa: F401
from tests.support.breakage import cause_of
from tests.support.command import strict_json


@pytest.fixture
def ssev(answered):  # noqa: F811
    return answered


def statuses(report, but="passed"):
    return {file["name"]: file["status"] for file in report["files"] if file["status"] != but}


def causes(report, name):
    [file] = [file for file in report["files"] if file["name"] == name]
    return [(cause["kind"], cause["level"]) for cause in file["causes"]]


def edit(ssev, name, old, new):
    path = f"analyses/{name}.sql"
    assert old in ssev.read(path)
    ssev.write(path, ssev.read(path).replace(old, new))


def test_more_rows_new_totals_and_old_findings_pass(ssev):
    ssev.sql("update orders set order_total = order_total * 2")
    ssev.sql("insert into orders select * replace (order_id + 9000 as order_id) from orders")
    before = ssev.files()
    report = ssev.json("check")
    assert report["ok"] and statuses(report, but="") == dict.fromkeys(ANSWERS, "passed")
    assert not any(file["causes"] for file in report["files"])
    assert ssev.files() == before


def test_each_breakage_is_named_with_its_cause_and_then_clears(ssev):
    with breakage.renamed_column(ssev, "orders", "status"):
        report = ssev.json("check", code=1)
        assert "status" in cause_of(report, "analyses/open.sql", "run")
        assert statuses(report) == {"open": "failed"}
    with breakage.vanished_value(ssev, "orders", "status", "pending"):
        message = cause_of(ssev.json("check", code=1), "analyses/open.sql", "missing_value")
        assert "'pending'" in message and "'PENDING'" in message
    with breakage.duplicated_rows(ssev, "dim_products"):
        report = ssev.json("check", code=1)
        assert "product_id" in cause_of(report, "analyses/listing.sql", "grain")
    with breakage.duplicated_rows(ssev, "customers"):
        report = ssev.json("check", code=1)
        assert "2 times" in cause_of(report, "analyses/by_country.sql", "fan_out")
    with breakage.added_column(ssev, "dim_products"):
        report = ssev.json("check", code=1)
        assert "newcomer" in cause_of(report, "analyses/listing.sql", "columns")
    assert ssev.json("check")["ok"]


def test_with_many_files_a_key_is_proved_before_it_is_trusted(ssev):
    for number in range(MANY_FILES):
        ssev.write(f"analyses/more_{number}.sql", "select 1")
    ssev("check", "--all")
    with breakage.duplicated_rows(ssev, "customers"):
        assert cause_of(ssev.json("check", "--all", code=1), "analyses/by_country.sql", "fan_out")


def test_grain_is_checked_past_the_rows_that_are_held(ssev):
    more = "select p.* replace (100 + range as product_id) from (from dim_products limit 1) p"
    ssev.sql(f"insert into dim_products {more}, range(12000)")
    ssev("check", "listing")
    ssev.sql("insert into dim_products from dim_products where product_id = 12099")
    assert "1 key" in cause_of(ssev.json("check", code=1), "analyses/listing.sql", "grain")


def test_a_warm_client_sees_a_table_go(ssev):
    with ssev.api() as api:
        assert api.check().ok
        ssev.sql("drop table dim_products")
        [broken] = [file for file in api.check().files if file.status != "passed"]
    assert (broken.name, "not built" in broken.causes[0].message) == ("listing", True)


def test_approve_accepts_drift(ssev):
    with breakage.duplicated_rows(ssev, "customers"):
        ssev("check", "by_country", code=1)
        ssev("approve", "by_country")
        ssev("check", "by_country")


def test_a_hand_edit_is_stale_and_no_failure(ssev):
    edit(ssev, "open", "'pending'", "'shipped'")
    edit(ssev, "by_country", "c.country,", "c.country, c.city,")
    edit(ssev, "by_country", "group by 1", "group by 1, 2")
    ssev.sql("delete from orders where status = 'pending'")
    report = ssev.json("check")
    assert statuses(report) == {"open": "stale", "by_country": "stale"}
    assert causes(report, "open") == [("hand_edit", "stale"), ("missing_value", "warning")]
    assert {("columns", "warning"), ("grain", "warning")} < set(causes(report, "by_country"))
    ssev("approve", "by_country")
    assert causes(ssev.json("check"), "by_country") == []


def test_a_hand_edit_turns_no_check_off(ssev):
    edit(ssev, "open", "select", "{# mine #}{{ config(tags=['a']) }}\nselect")
    edit(ssev, "listing", "select", "-- mine\nselect")
    edit(ssev, "none", "count(*)", "count(nope)")
    ssev.sql("delete from orders where status = 'pending'")
    with breakage.duplicated_rows(ssev, "dim_products"):
        report = ssev.json("check", code=1)
    for name, kind in (("open", "missing_value"), ("listing", "grain"), ("none", "run")):
        assert causes(report, name) == [(kind, "failed"), ("hand_edit", "stale")]


@pytest.mark.parametrize(
    "text",
    [
        "delete from {{ ref('orders') }}",
        "select 1; drop table orders",
        "select * from read_text('profiles.yml')",
        "{% do run_query('delete from orders') %} select 1",
    ],
)
def test_the_guard_applies(ssev, text):
    ssev.write("analyses/open.sql", text)
    ssev.write("analyses/control.sql", "select 'drop table' as note from {{ ref('orders') }}")
    report = ssev.json("check", "--all", code=1)
    assert cause_of(report, "analyses/open.sql", "guard")
    assert statuses(report) == {"open": "failed"}
    assert ssev.sql("select count(*) from orders") == [[700]]


def test_no_report_holds_a_personal_value(ssev):
    ssev.sql("delete from customers where email = 'kira.elm@example.test'")
    ssev.write("analyses/cast.sql", "select cast(email as int) from {{ ref('customers') }}")
    done = ssev("check", "--all", "--json", "-v", code=1)
    assert statuses(strict_json(done.stdout)) == {"one_person": "failed", "cast": "failed"}
    assert "example.test" not in done.stdout + done.stderr


def test_a_time_out_is_not_a_pass(ssev):
    orders = "{{ ref('orders') }}"
    tables = ", ".join(f"{orders} as {alias}" for alias in "abcde")
    total = " * ".join(f"{alias}.order_total" for alias in "abcde")
    ssev.write("analyses/slow.sql", f"select max(sin({total})) from {tables}")
    report = ssev.json("check", "slow", "--query-timeout=0.7", code=1)
    assert statuses(report) == {"slow": "incomplete"}


def test_a_probe_that_times_out_is_not_a_pass(ssev):
    """The query itself stops at its first rows, and the look-up of its value never ends."""
    ssev.sql("drop table orders")
    ssev.sql("create view orders as select range::text as status from range(100000000000)")
    query = "select upper(status) <> 'LOST' as found from {{ ref('orders') }} limit 1"
    ssev.write("analyses/endless.sql", query)
    report = ssev.json("check", "endless", "--query-timeout=0.7", code=1)
    assert causes(report, "endless") == [("missing_value", "incomplete")]


def test_findings_in_a_file_with_no_evidence_are_warnings(ssev):
    ssev.write("analyses/mine.sql", ssev.read("analyses/fanned.sql"))
    assert "mine" not in statuses(ssev.json("check"), but="")
    assert causes(ssev.json("check", "--all"), "mine") == [("fan_out", "warning")]


def test_damaged_files_are_named_and_the_rest_checked(ssev):
    ssev.write(
        "analyses/open.yml", ssev.read("analyses/open.yml").replace("format: 1", "format: x")
    )
    (ssev.root / "analyses/none.sql").write_bytes(b"select '\xe9'")
    ssev.write("analyses/listing.sql", "-- depends_on: {{ ref('gone') }}\nselect 1")
    report = ssev.json("check", code=1)
    assert "damaged" in cause_of(report, "analyses/open.yml", "evidence")
    assert "UTF-8" in cause_of(report, "analyses/none.sql", "evidence")
    assert "gone" in cause_of(report, "analyses/listing.sql", "compile")
    assert report["counts"]["passed"] == 3
    assert statuses(ssev.json("check", "analyses/open.sql", code=1)) == {"open": "failed"}


def test_names_paths_and_the_hook(ssev, monkeypatch):
    def checked(*args):
        return sorted(statuses(ssev.json("check", *args), but=""))

    monkeypatch.chdir(ssev.root.parent)
    assert checked("OPEN", "analyses/none.yml", "shop/analyses/none.sql") == ["none", "open"]
    mine = "shop/analyses/completed_orders_by_channel.sql"
    assert checked(mine) == ["completed_orders_by_channel"]
    assert checked("--hook", mine, "README.md", "shop/analyses/open.sql") == ["open"]
    assert checked("--hook", "--all", mine) == ["completed_orders_by_channel"]
    assert "Nothing to check" in ssev("check", "--hook", "shop/models/marts/orders.sql").stdout
    assert "Did you mean listing?" in ssev("check", "listin", code=2).stderr
    assert "contradict" in ssev("check", "--json", "--format=junit", code=2).stderr


def test_a_crlf_checkout_under_a_windows_locale_with_no_model_library(ssev):
    for path in (ssev.root / "analyses").glob("[!_c]*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    ssev.write("analyses/売上.sql", "select 1 from {{ ref('orders') }} where status = '東京'")
    ssev.env = {name: value for name, value in ssev.env.items() if value}
    locale = {"PYTHONIOENCODING": "cp1252", "PYTHONPROFILEIMPORTTIME": "1"}
    process = ssev.start("check", "--all", env=locale)
    out, imports = process.communicate()
    assert process.returncode == 0 and b"8 passed" in out and rb"\u6771" in out
    assert b" sqlglot\n" in imports and b"openai" not in imports


def test_offline_knows_only_what_the_catalog_does(ssev):
    (ssev.root / "shop.duckdb").unlink()
    assert statuses(ssev.json("check", "--offline", "--all")) == {}
    edit(ssev, "open", "status", "state")
    ssev.write("analyses/jinja.sql", "select {{ 1 + 1 }}")
    report = ssev.json("check", "--offline", "--all", code=1)
    assert "state does not exist" in cause_of(report, "analyses/open.sql", "run")
    assert statuses(report) == {"open": "failed", "jinja": "skipped"}

    (ssev.root / "target/catalog.json").unlink()
    report = ssev.json("check", "--offline")
    assert statuses(report) == {"open": "stale"} and "catalog.json" in report["notes"][-1]
    with breakage.deleted_model(ssev, "models/marts/products.sql"):
        report = ssev.json("check", "--offline", code=1)
    assert "products" in cause_of(report, "analyses/listing.sql", "compile")


def test_what_dbt_ignores_is_not_checked(ssev):
    ssev.write("analyses/drafts/half.sql", "")
    assert statuses(ssev.json("check", "--all", "--offline", code=1)) == {"half": "failed"}
    ssev.write(".dbtignore", "drafts/\n")
    assert statuses(ssev.json("check", "--all", "--offline")) == {}
