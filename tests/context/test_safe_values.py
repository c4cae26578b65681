"""With no marks at all, only values that there is reason to think safe get out."""

import shutil
import unicodedata
from datetime import date

import pytest
from msgspec.structs import replace

from benchmarks import privacy as benchmark
from ssev_dbt.context.privacy.error_mask import MASK
from ssev_dbt.context.privacy.patterns import reject_mistyped
from ssev_dbt.context.privacy.safe_values import are_safe
from ssev_dbt.core.catalog import Catalog, Column
from ssev_dbt.core.errors import QueryFailed, UsageError
from tests.context.test_privacy import child, personal, texts
from tests.support.lab import model

NAMES = ["Ada Okafor", "Giulia Rossi", "Kenji Tanaka", "Mark Baker"]
VISITS = """
    create table visits as select n as id,
        ['Ada Okafor', 'Åsa Lindqvist', 'Kenji Tanaka'][n % 3 + 1] as buyer,
        ['Esposito', 'Bianchi'][n % 2 + 1] as cognome, 'xXslayer' || n % 4 as gamertag,
        48213 + n % 2 as wage, ['Sikh', 'Catholic'][n % 2 + 1] as religion,
        '203.0.113.' || n % 5 as visitor, date '1961-04-12' as d1,
        'ring 07700900123 after six' as remarks, {'who': 'Okafor'} as extra,
        ['open', 'paid'][n % 2 + 1] as status, ['Norway', 'Peru'][n % 2 + 1] as country
    from range(60) t(n)"""
PRIVATE = ("Okafor", "Lindqvist", "Tanaka", "Esposito", "slayer", "48213", "Sikh", "203.0", "1961")


def leaks(text):
    return [value for value in (*PRIVATE, "07700") if value.lower() in str(text).lower()]


@pytest.fixture
def visits(lab):
    lab.execute(VISITS)
    return lab.command(model("visits"))


@pytest.mark.parametrize(
    ("table", "column", "cells"),
    [
        *(("orders", column, NAMES) for column in ("buyer", "c7", "label", "type", "product")),
        ("orders", "c7", ["Rossi", "Bianchi", "Esposito"]),
        ("orders", "category", ["Rossi", "Bianchi", "Esposito"]),
        ("orders", "c7", ["Иван Петров", "Анна Смирнова"]),
        ("orders", "c7", ["田中太郎", "王芳", "김민준"]),
        ("orders", "c7", ["Xolisa Qwabe", "Tjaarke Maipuri"]),
        ("orders", "c7", ["jsmith", "mlopez", "kchen"]),
        ("orders", "location", ["12 Elm Street", "Hauptstraße 5"]),
        ("orders", "source", ["10.0.0.1", "2001:db8::1"]),
        ("orders", "status", ["pregnant", "not pregnant"]),
        ("orders", "segment", ["Muslim", "Jewish", "None"]),
        ("orders", "type", ["A+", "O-", "AB+"]),
        ("orders", "reason", ["my husband left last week", "wrong size"]),
        ("orders", "device_id", ["a3f9c2e1-77b0-4c1d-9e55-0b1f2a3c4d5e"]),
        ("orders", "subscription_id", ["sub_1Ljcrr", "sub_9Xkq2m"]),
        ("orders", "status", ["open", "paid", "lost", "late", "void", "Giulia Rossi"]),
        ("orders", "c7", ["left the box with next door"]),
        ("orders", "c7", [{"Okafor": 3}]),
        ("orders", "c7", [4155550123]),
        ("employees", "amount", [61000]),
        ("employees", "c7", [date(2016, 2, 3)]),
        ("patients", "c7", [True, False]),
        ("orders", "c7", ["annak", "peterm", "johnsmith"]),
        ("orders", "c7", ["J_SMITH", "M_LOPEZ", "K_CHEN"]),
        ("orders", "c7", ["I10", "B20", "E11"]),
        ("orders", "c7", ["asma", "diabete", "nessuna"]),
        ("订单", "类型", ["王芳", "李小龙", "张伟"]),
        ("klienci", "stan_cywilny", ["wolny", "w związku"]),
        ("clientes", "estado_salud", ["bueno", "malo"]),
        ("clientes", "c7", ["leve", "moderada", "grave"]),
        ("kunden", "f3", ["aktiv", "neu", "offen", "Jürgen Müller"]),
        ("t1", "c7", ["cukrzyca", "migrena"]),
        ("pacjenci", "stan", ["ciężki", "stabilny"]),
        ("abwesenheiten", "art", ["Urlaub", "Elternzeit"]),
        ("members", "party", ["D", "R"]),
        ("members", "party_code", ["D", "R"]),
        ("diagnoses", "code", ["I10", "B20"]),
    ],
)
def test_withheld_however_many_rows_share_them(table, column, cells):
    assert not are_safe(table, column, cells, shared=True)


@pytest.mark.parametrize(
    ("table", "column", "cells"),
    [
        ("customers", "status", ["active", "past_due", "wontfix"]),
        ("customers", "country", ["Jordan", "Chad", "Georgia"]),
        ("customers", "city", ["Austin", "San Jose", "Charlotte"]),
        ("customers", "c7", ["Deutschland", "Frankreich", "Österreich"]),
        ("customers", "plan_tier", ["Gold", "Silver", "Basic"]),
        ("customers", "created_at", [date(2009, 1, 1)]),
        ("employees", "role_code", ["MGR", "ENG", "PT"]),
        ("employees", "job_title", ["Baker", "Head of Sales"]),
        ("dim_products", "name", ["Harper Sofa", "Earl Grey", "nutellaphone who dis?"]),
        ("orders", "product_name", ["Trail Runner 2", "Espresso"]),
        ("clientes", "tipo_cliente", ["mayorista", "minorista"]),
        ("campaign_performance", "campaign_name", ["Spring Promo", "Q4 retargeting"]),
        ("orders", "shipping", [{"city": "Oslo", "method": "dhl"}]),
        ("orders", "productname", ["Zephyr", "Quokka"]),
        ("orders", "amount", [61000.5]),
        ("orders", "customer_id", [1, 2]),
        ("agreement_party_role", "party_role_code", ["AG", "PH"]),
        ("zamowienia", "status_zamowienia", ["nowe", "wysłane"]),
        ("siparisler", "odeme_turu", ["Nakit", "Havale"]),
        ("订单", "支付方式", ["微信", "支付宝", "银联"]),
        ("kunden", "f3", ["aktiv", "gekündigt", "ruhend"]),
        ("clientes", "f3", ["Bronce", "Plata", "Oro"]),
        ("users", "f3", ["DE", "AT", "CH"]),
        ("acct", "sts_cd", ["A", "C"]),
        ("products", "sku", ["JAF-001", "BEV-004"]),
    ],
)
def test_shown_even_in_a_small_table(table, column, cells):
    assert are_safe(table, column, cells, shared=False)


def test_a_category_under_any_name_needs_rows_that_share_it():
    values = ["Home office", "Garden", "Kitchen"]
    assert are_safe("customers", "c7", values, shared=True)
    assert not are_safe("customers", "c7", values, shared=False)


@pytest.mark.parametrize(
    "values",
    [["TRAKCIE_REALIZACJI", "DO_ODBIORU"], ["курьер", "самовывоз", "почта"], ["DE01", "FR01"]],
)
def test_states_and_codes_in_any_language_are_shown_where_rows_share_them(values):
    assert are_safe("orders", "c7", values, shared=True)
    assert not are_safe("t1", "c7", values, shared=False)


def test_nothing_reaches_the_prompt_the_hints_or_the_cache(lab, visits):
    values, table = visits.values_of("visits", "visits of ada or kenji"), visits.table("visits")
    assert values.notes["country"] == "all values: 'Norway', 'Peru'"
    assert values.notes["buyer"] == "values withheld, of the form Aa Aa"
    assert visits.values.nearest(table, "buyer", "Ada Okafo") == ()
    assert visits.values.home_of("ada okafor") is None
    assert leaks(values) == leaks(lab.cached_bytes()) == []


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_value_that_the_question_spells_is_located_warm_or_cold(lab, visits, form):
    question = unicodedata.normalize(form, "visits of åsa lindqvist")
    cold = visits.values_of("visits", question)
    assert cold.matches == {"buyer": ("'Åsa Lindqvist'",)}
    assert leaks(lab.cached_bytes()) == []

    shutil.rmtree(lab.cache.folder)
    lab.command(model("visits")).values_of("visits")
    warm = lab.command(model("visits"))
    warm.values_of("visits", "paid visits last spring")
    assert warm.session.queries == 0
    assert warm.values_of("visits", question) == cold


@pytest.mark.parametrize("sampled", [True, False])
def test_results_and_errors_show_only_what_is_safe(visits, sampled):
    if sampled:
        visits.values_of("visits")

    def masked(sql):
        query = visits.guard.admit(sql)
        return visits.privacy.mask_result(query, visits.session.run(query))

    for sql in [
        "select * from visits",
        "select v from visits v",
        "select upper(cognome) as status, count(*) from visits group by 1",
        "select status || buyer as status from visits",
        "select min(d1) as created_at, max(wage) as amount, count(*) from visits",
        "pivot visits on buyer using count(*) group by status",
    ]:
        assert leaks(masked(sql)) == [], sql
    counted = masked("select status, max(buyer), count(*) from visits group by 1 order by 1")
    assert counted.rows == (("open", MASK, 30), ("paid", MASK, 30))


def test_an_error_does_not_quote_a_withheld_value(lab):
    lab.execute("create table orders as select 'Ada Okafor' as buyer")
    command = lab.command(model("orders"))
    command.values_of("orders")
    query = command.guard.admit("select cast(buyer as int) from orders")
    with pytest.raises(QueryFailed, match="Okafor") as failure:
        command.session.run(query)
    assert leaks(command.privacy.mask_error(query, failure.value.message)) == []


def test_a_team_can_call_a_column_safe_and_take_that_back(lab, visits):
    assert leaks(visits.values_of("visits")) == []
    for safe in (
        {"safe_columns": ("visits.buyer",)},
        {"safe_columns": ("buyer", "gamertag"), "personal_columns": ("gamertag",)},
    ):
        shown = lab.command(model("visits"), **safe).values_of("visits")
        assert leaks(shown) == ["Okafor", "Lindqvist", "Tanaka"]
    assert leaks(lab.command(model("visits")).values_of("visits")) == []
    assert leaks(lab.cached_bytes()) == []


def test_declared_lists_of_traits_or_names_are_personal():
    lists = {"a": ("pregnant", "unknown"), "b": tuple(NAMES), "c": ("open", "paid")}
    columns = [Column(name, "text", accepted_values=values) for name, values in lists.items()]
    assert personal(model("t", *columns, Column("is_pregnant", "boolean"))) == {
        "a",
        "b",
        "is_pregnant",
    }


@pytest.mark.parametrize("select", ["upper(b) as c, city", "{{ begin() }}) select b as c, city"])
@pytest.mark.parametrize("by_pattern", [True, False])
def test_a_mark_protects_what_it_is_copied_from_and_the_other_copies(select, by_pattern):
    raw = model("raw", *texts("a", "city"))
    staged = child("staged", "a as b, city", "raw", *texts("b", "city"))
    marked = Column("c", "text", personal=None if by_pattern else True)
    mart = child("mart", select, "staged", marked, *texts("city"))
    other = child("other", "a as d, city", "raw", *texts("d", "city"))
    settings = {"personal_columns": ("mart.c",) if by_pattern else ()}
    assert personal(raw, staged, mart, other, **settings) == {"a"}
    assert personal(other, raw, staged, mart, **settings) == {"d"}


CUSTOMERS = model("customers", *texts("nickname", "page", "city"))
CATALOG = Catalog("duckdb", (CUSTOMERS, model("orders", *texts("status"))))


@pytest.mark.parametrize(
    "pattern",
    [
        *("*.nick_name", "customer.nickname", "customers.nicknam", "nicknames", "*.nikcname"),
        *("orders.nickname", "wrong.customers.nickname", "custmers.nick*"),
    ],
)
def test_a_mistyped_pattern_names_the_nearest_column(pattern):
    with pytest.raises(UsageError) as refusal:
        reject_mistyped([pattern], CATALOG)
    assert pattern in refusal.value.message
    assert "`customers.nickname`" in refusal.value.hint


@pytest.mark.parametrize("pattern", ["customers", "customer.*"])
def test_a_table_is_not_a_column(pattern):
    with pytest.raises(UsageError) as refusal:
        reject_mistyped([pattern], CATALOG)
    assert "`customers.*`" in refusal.value.hint


def test_precautions_and_longer_paths_are_allowed():
    reject_mistyped(["*.salary", "*.wage", "hr_*.*", "customers.ssn"], CATALOG)
    reject_mistyped(["*.nickname", "*.nick_name"], CATALOG)
    reject_mistyped(["customers.nick"], Catalog("duckdb", (replace(CUSTOMERS, docs_only=True),)))
    for path in ("main.customers.nickname", "lab.main.customers.nickname"):
        reject_mistyped([path], CATALOG)
        assert personal(CUSTOMERS, personal_columns=(path,)) == {"nickname"}


@pytest.mark.parametrize(("name", "shown"), [("personal_a", 40), ("personal_b", 28)])
def test_at_most_one_in_ten_unmarked_personal_columns_is_sent(name, shown, tmp_path):
    tally = benchmark.measure(name, tmp_path)
    assert tally.personal > 50
    assert len({*tally.leaked, *tally.leaked_unsampled}) <= tally.personal / 10
    assert tally.harmless - len(tally.withheld) >= shown
