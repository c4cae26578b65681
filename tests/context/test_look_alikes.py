"""Harmless columns beside the personal ones that they resemble."""

import pytest

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.privacy.safe_values import are_safe
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.settings import Settings
from tests.context.test_inherited import FROM, mart, shown
from tests.support.lab import model
from tests.support.retrieval import catalog_of


@pytest.mark.parametrize(
    ("table", "harmless", "personal"),
    [
        ("patients", ("portal_enabled", [True]), ("tuberculosis_active", [True])),
        ("customers", ("newsletter", [0, 1]), ("is_smoker", [0, 1])),
        ("orders", ("pay_method", ["card", "cash"]), ("pay_band", ["low", "high"])),
        ("payroll", ("currency", ["EUR", "GBP"]), ("approver", ["JRM", "AKL"])),
        ("claims", ("cause_of_loss", ["Hail", "Fire"]), ("cause_of_death", ["Fall", "Fire"])),
        ("people", ("type_of_plan", ["Basic", "Plus"]), ("type_of_cancer", ["Lung", "Skin"])),
    ],
)
def test_only_the_harmless_one_is_shown(table, harmless, personal):
    assert are_safe(table, *harmless, shared=True)
    assert not are_safe(table, *personal, shared=True)


LOOP = "select id {% for f in fields %}, lower({{ f }}) as {{ f }}_key{% endfor %} "


@pytest.mark.parametrize(
    ("code", "personal"),
    [
        ("{% set fields = ['status', 'email'] %}" + LOOP, {"email_key"}),
        (
            "{% set fields = ['status'] %}{% do fields.append('email') %}" + LOOP,
            {"email_key", "status_key"},
        ),
        (
            "select id, {{ 'status' if var('a') else 'null' }} as status_key,"
            " {{ 'null' if var('b') else 'email' }} as email_key ",
            {"email_key"},
        ),
    ],
)
def test_personal_data_is_followed_through_loops_and_choices(code, personal):
    raw = model("raw", Column("id", "int"), Column("status", "text"), Column("email", "text"))
    columns = Column("id", "int"), Column("status_key", "text"), Column("email_key", "text")
    table = model("mart", *columns, parents=("raw",), code=code + FROM)
    privacy = Privacy(catalog_of(raw, table), Settings(), Cache(None))
    assert {c.name for c in columns if privacy.is_personal(table, c.name)} == personal


def test_a_loop_over_plain_strings_gives_each_column_its_formula():
    code = (
        "select {% for s in ['paid', 'open'] -%}"
        " sum(case when status = '{{ s }}' then cents end) as {{ s }}_total"
        f" {{%- if not loop.last %}},{{% endif -%}} {{% endfor %}} {FROM}"
    )
    text = shown(mart(code, "paid_total open_total"))
    assert "open_total -- = sum(CASE WHEN raw.status = 'open' THEN raw.cents END)" in text


def test_a_star_macro_leaves_out_what_it_is_told_to():
    star = "dbt_utils.star(ref('raw'), relation_alias='r', except=['status'])"
    text = shown(mart(f"select 'paid' as status, {{{{ {star} }}}} {FROM} r", "status cents"))
    assert "status, -- = 'paid'\n  cents -- What was paid" in text
