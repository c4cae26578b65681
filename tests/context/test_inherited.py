"""What a prompt says of a model from its SQL and its ancestors."""

import pytest
from msgspec.structs import replace

from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.inherited import Documenter
from ssev_dbt.context.reusable import reusable_sql
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Column, Function, LeftOut, Macro, Relation
from ssev_dbt.project.hardcoded import with_hardcoded_parents
from tests.support.lab import Command, model
from tests.support.retrieval import catalog_of

RAW = model(
    "raw",
    Column("id", "int"),
    Column("cents", "int", "What was paid"),
    Column("status", "text", "Where it stands"),
    Column("email", "text"),
    Column("tier", "text", personal=True),
    Column("customer_id", "int"),
    description="Orders as placed.",
    unique_keys=(("id",),),
)
PEOPLE = model("people", Column("customer_id", "int"))
FROM = "from {{ ref('raw') }}"


def mart(code, columns="id", name="mart", parents=("raw", "people"), **fields):
    return model(name, *map(Column, columns.split()), parents=parents, code=code, **fields)


def shown(*models, folder=None, shows_values=True, tables=(RAW, PEOPLE), **fields):
    catalog = catalog_of(*tables, *models, **fields)
    table = Documenter(catalog, Cache(folder)).documented(models[-1])
    return ddl(table, catalog, accepted_values=shows_values)


def test_docs_grain_and_filters_come_down_through_renames_and_ctes():
    staging = mart(
        f"select id as order_id, cast(status as text) as state, cents / 100.0 as amount {FROM}"
        " where status != 'draft'",
        "order_id state amount",
        "stg",
    )
    code = "with a as (select * from {{ ref('stg') }}) select *, amount * 2 as twice from a"
    assert shown(staging, mart(code, "order_id state amount twice", parents=("stg",))) == (
        "-- One row per order_id.\n"
        "-- Built only from rows with: state <> 'draft' (in stg)\n"
        "CREATE TABLE mart (\n"
        "  order_id,\n"
        "  state, -- Where it stands\n"
        "  amount, -- = raw.cents / 100.0 (in stg)\n"
        "  twice -- = amount * 2\n"
        ");"
    )


def test_a_tables_description_is_inherited_only_with_all_its_rows():
    assert "Orders as placed." in shown(mart(f"select id {FROM}"))
    assert "Orders as placed." not in shown(mart(f"select id {FROM} where cents > 0"))


def test_a_total_keeps_the_filter_of_its_own_cte_and_the_table_does_not():
    text = shown(
        mart(
            f"""with paid as (select customer_id, sum(cents) as cents {FROM}
            where status = 'paid' group by 1)
            select p.customer_id, coalesce(paid.cents, 0) as spent
            from {{{{ ref('people') }}}} as p left join paid using (customer_id)""",
            "customer_id spent",
        )
    )
    assert "spent -- = coalesce(sum(raw.cents) FILTER(WHERE raw.status = 'paid'), 0)" in text
    assert "Built only" not in text and "One row per" not in text


@pytest.mark.parametrize(
    ("code", "grain"),
    [
        (f"select customer_id, status, count(*) as n {FROM} group by 1, 2", "customer_id, status"),
        (f"select customer_id, count(*) as n {FROM} group by customer_id, status", None),
        (f"select customer_id, status {FROM} group by rollup (customer_id, status)", None),
        (f"select customer_id, status {FROM} {{{{ dbt_utils.group_by(2) }}}}", None),
        (f"select id, status {FROM} join people using (customer_id)", None),
        (f"select id, status {FROM} union all select id, status {FROM}", None),
        (f"select id, unnest([1, 2]) as n {FROM}", None),
    ],
)
def test_a_grain_is_stated_only_where_the_sql_ensures_it(code, grain):
    text = shown(mart(code, "id customer_id status n"))
    assert f"One row per {grain}." in text if grain else "One row per" not in text


@pytest.mark.parametrize(
    "code",
    [
        f"select id {FROM} {{% if is_incremental() %}} where cents > 5 {{% endif %}}",
        f"select id {FROM} {{% if var('x') %}} where cents > 5 {{% else %}} where cents < 5 {{% endif %}}",  # noqa: E501
        f"select id {FROM} where cents > 5 union all select id {FROM}",
        f"select id from (select * {FROM} where cents > 5) a full join people using (customer_id)",
        f"{{% for n in [1] %}}select id {FROM} where cents > {{{{ n }}}}{{% endfor %}}",
        "this is not SQL (",
    ],
)
def test_a_filter_that_may_not_hold_is_not_stated(code):
    assert "Built only" not in shown(mart(code))


def test_an_inner_join_is_a_filter():
    code = f"select id {FROM} join {{{{ ref('people') }}}} using (customer_id)"
    assert "rows with: a match in people" in shown(mart(code))


@pytest.mark.parametrize(
    ("condition", "secret"),
    [
        ("email != 'ann@example.com'", "ann@"),
        ("lower(email) like '%annabel%'", "annabel"),
        ("tier = 'gold'", "gold"),
        ("case tier when 'gold' then true end", "gold"),
        ("status != 'Maria Gonzalez'", "Maria"),
        ("customer_id != 4155550123", "4155550123"),
        ("id in (select id from raw where tier = 'gold')", "gold"),
    ],
)
def test_no_personal_literal_is_quoted(condition, secret):
    text = shown(mart(f"select id, {condition} as flag {FROM} where {condition}", "id flag"))
    assert secret not in text and "[withheld]" in text


@pytest.mark.parametrize("call", ["is_user('ann@example.com')", "dbt.dateadd('day', 45, 'id')"])
def test_a_macro_call_that_would_need_masking_is_left_out(call):
    condition = f"id = {{{{ {call} }}}}"
    code = f"select id, {condition} as flag {FROM} where {condition} and id > {{{{ low('id') }}}}"
    assert shown(mart(code, "id flag")).endswith(
        "rows with: id > {{ low('id') }}\nCREATE TABLE mart (\n  id,\n  flag\n);"
    )


def test_a_personal_column_is_followed_through_a_cte():
    code = f"with a as (select id, lower(tier) as status {FROM}) select id, status from a"
    assert "gold" not in shown(mart(f"{code} where status = 'gold'", "id status"))


def test_no_literal_is_quoted_when_values_are_off():
    assert "paid'" not in shown(mart(f"select id {FROM} where status = 'paid'"), shows_values=False)


def test_a_simple_macro_is_written_out():
    macro = Macro("dollars", (("x", None), ("scale", "2")), "round({{ x }} / 100, {{ scale }})")
    code = f"select {{{{ dollars('cents') }}}} as amount {FROM}"
    assert "= round(raw.cents / 100, 2)" in shown(mart(code, "amount"), macros=(macro,))


def test_an_excluded_parents_docs_stay_out():
    left_out = (LeftOut(RAW, "excluded"),)
    text = shown(mart(f"select status {FROM}", "status"), tables=(), left_out=left_out)
    assert "stands" not in text and "placed" not in text


def test_the_cache_changes_nothing(tmp_path):
    table = mart(f"select status, sum(cents) as n {FROM} where id > 3 group by 1", "status n")
    texts = [shown(table, folder=folder, stamp="s") for folder in (None, tmp_path, tmp_path)]
    assert len(set(texts)) == 1
    changed = replace(table, code=table.code.replace("3", "4"))
    assert "raw.id > 4" in shown(changed, folder=tmp_path, stamp="t")


@pytest.mark.parametrize(
    ("code", "is_parent"),
    [
        ("select * from raw", True),
        ("select * from main.raw", True),
        ('select * from "lab"."main"."RAW"', True),
        ("select * from {{ target.schema }}.raw", True),
        ("select * from other.raw", False),
        ("with raw as (select 1) select * from raw", False),
        ("select extract(year from raw) -- from raw", False),
    ],
)
def test_a_table_named_with_no_ref_is_a_parent(code, is_parent):
    _, copy = with_hardcoded_parents([RAW, mart(code, parents=())])
    assert copy.parents == ((RAW.id,) if is_parent else ())


def test_a_sentence_that_many_columns_share_is_said_once():
    shared = "Amounts are in the smallest unit unless the project converts them."
    columns = [Column(name, "int", f"The {name} taken. {shared}") for name in ("a", "b", "c")]
    text = shown(model("t", *columns))
    assert text.count(shared) == 1 and "The b taken. [1]" in text


def test_columns_that_are_all_null_are_marked(lab):
    lab.execute("create table t as select range n, null::int a, nullif(n // 9, 0) b from range(10)")
    notes = lab.command(model("t")).values_of("t").notes
    assert notes.get("a") == "always NULL" and "b" not in notes


def test_a_table_that_is_joined_twice_keeps_its_aliases():
    code = f"select a.id, coalesce(a.status, b.status) as s {FROM} a, {{{{ ref('raw') }}}} b"
    assert "= coalesce(a.status, b.status)" in shown(mart(code, "id s"))


@pytest.mark.parametrize(
    ("expression", "unit"),
    [
        ("cents", "in cents"),
        ("sum(case when status = 'paid' then cents else 0 end) - max(cents)", "in cents"),
        ("coalesce(round(sum(cents) / 100.0, 2), 0)", "in whole units"),
        ("cents * 0.01", "in whole units"),
        ("cents / 100 / 100", None),
        ("cents * id", None),
        ("cents + id", None),
        ("cents + cents / 100", None),
        ("count(cents)", None),
        ("{{ to_dollars('cents') }}", None),
    ],
)
def test_an_amounts_unit_comes_down_with_it(expression, unit):
    code = f"select {expression} as paid {FROM}"
    staging = model("stg", Column("paid", "int"), parents=("raw",), code=code)
    code = "with a as (select sum(paid) as n from {{ ref('stg') }}) select n as total from a"
    text = shown(staging, model("mart", Column("total", "int"), parents=("stg",), code=code))
    assert [said for said in ("in cents", "in whole units") if said in text] == [unit][: bool(unit)]


@pytest.mark.parametrize(("kind", "is_cents"), [("int", True), ("double", False)])
def test_behind_a_macro_only_an_unchanged_integer_keeps_its_unit(kind, is_cents):
    raw = model("raw", Column("fee", "int", "The fee, in cents."))
    code = f"select {{{{ convert('fee') }}}} {FROM}"
    staging = model("stg", Column("fee", kind, "The fee."), parents=("raw",), code=code)
    assert ("in cents" in shown(staging, tables=(raw,))) == is_cents


UNION = f"""select id, 'sale' as kind, cents * 2 as n {FROM} where cents > 0 and status = 'paid'
    union all select id, 'refund', cents * 2 {FROM} where cents < 0 and status = 'paid'"""


def test_a_union_says_what_each_part_holds():
    assert shown(mart(f"with a as ({UNION}) select * from a where id > 3", "id kind n")) == (
        "-- Built only from rows with: raw.status = 'paid'; id > 3\n"
        "-- Built from a union of: (1) rows of raw with raw.cents > 0;"
        " (2) rows of raw with raw.cents < 0\n"
        "CREATE TABLE mart (\n"
        "  id,\n"
        "  kind, -- = in part 1: 'sale', in part 2: 'refund'\n"
        "  n -- = raw.cents * 2\n"
        ");"
    )


@pytest.mark.parametrize(
    "code",
    [
        f"select sum(n) as n from ({UNION}) as a",
        f"select sum(n) over () as n from ({UNION}) as a",
        f"with a as ({UNION}) select b.n from a join a as b using (id)",
        f"with recursive a as (select id as n {FROM} union all select n + 1 from a) from a",
    ],
)
def test_no_formula_is_given_by_part_where_the_parts_are_mixed(code):
    assert "part" not in shown(mart(code, "n"))


def test_a_personal_literal_in_a_part_of_a_union_is_withheld():
    code = f"select id {FROM} where tier = 'gold' union all select id {FROM} where id > 3"
    assert "(1) rows of raw with raw.tier = '[withheld]'" in shown(mart(code))


def test_a_function_that_is_not_built_is_not_offered(lab):
    lab.execute("create table t as select 1 n; create macro with_tax(x) as x * 1.25")
    functions = tuple(
        Function(
            name,
            ("function", name),
            Relation("lab", "main", name, f"lab.main.{name}"),
            "(x double) returns double",
            argument_types=("double",),
        )
        for name in ("with_tax", "with_tip")
    )
    command = Command(lab.warehouse(), lab.cache, catalog_of(model("t"), functions=functions))
    assert reusable_sql("", command.guard, True).functions == ("with_tax(x double) returns double",)
