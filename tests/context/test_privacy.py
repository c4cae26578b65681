"""Which columns are personal, and that their values stay out of results and errors."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ssev_dbt.context.privacy.error_mask import MASK
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Column, LeftOut
from ssev_dbt.core.errors import QueryFailed
from ssev_dbt.core.result import Result
from ssev_dbt.core.settings import Settings
from ssev_dbt.sql.guard import Guard
from tests.support.lab import model


def texts(*names):
    return [Column(name, "text") for name in names]


PEOPLE = model(
    "people", Column("id", "int"), Column("handle", "text", personal=True), *texts("city")
)
ORDERS = model("orders", Column("id", "int"), *texts("status"))


def offline(*tables, left_out=(), cache=None, **settings):
    catalog = Catalog("duckdb", tables, left_out, stamp=str(hash((tables, left_out))))
    return Privacy(catalog, Settings(**settings), cache or Cache(None)), Guard(catalog)


def personal(table, *others, **options):
    privacy, _ = offline(table, *others, **options)
    return {column.name for column in table.columns if privacy.is_personal(table, column.name)}


def child(name, select, parent, *columns, **fields):
    code = f"select {select} from {{{{ ref('{parent}') }}}}"
    return model(name, *columns, code=code, parents=[parent], **fields)


def test_marks_settings_and_names():
    table = model(
        "t",
        *texts("email", "Nickname", "city"),
        Column("support_email", personal=False),
        Column("phone", "boolean"),
        Column("details", "STRUCT(city VARCHAR, phone VARCHAR)"),
    )
    assert personal(table) == {"email", "details"}
    for pattern in ("*.nickname", "T.nick*", "nickname"):
        assert "Nickname" in personal(table, personal_columns=(pattern,))
    assert "Nickname" not in personal(table, personal_columns=("other.nickname",))
    everything = {column.name for column in table.columns}
    assert personal(replace(table, personal=True)) == everything - {"support_email"}


def test_a_marked_field_hides_its_struct_and_a_marked_struct_its_fields():
    table = model(
        "t",
        *(Column("a", "struct"), Column("a.x", personal=True), Column("a.y")),
        *(Column("b", "struct", personal=True), Column("b.x")),
    )
    assert personal(table) == {"a", "a.x", "b", "b.x"}


def test_lineage_runs_through_excluded_and_ephemeral_models():
    hidden = child("hidden", "id, handle as a, city", "people", *texts("id", "a", "city"))
    inlined = child("inlined", "id, upper(a) as b, city", "hidden", relation=None)
    mart = child(
        "mart",
        "city, max(b) as contact, count(b) as known",
        "inlined",
        *texts("city", "contact", "known"),
    )
    mart = replace(mart, code=f"{mart.code} group by city")
    left_out = (LeftOut(hidden, "excluded"), LeftOut(inlined, "ephemeral"))
    assert personal(mart, PEOPLE, left_out=left_out) == {"contact"}


@pytest.mark.parametrize("code", ["select * from {{ ref('people') }}", "{{ some_macro() }}"])
def test_ephemeral_models_with_no_known_columns_do_not_hide_a_whole_mart(code):
    first = model("first", relation=None, code=code, parents=["people"])
    second = child("second", "*", "first", relation=None)
    mart = child("mart", "handle as contact, city", "second", *texts("contact", "city"))
    left_out = (LeftOut(first, "ephemeral"), LeftOut(second, "ephemeral"))
    assert personal(mart, PEOPLE, left_out=left_out) == {"contact"}


def test_lineage_has_no_depth_limit():
    names = ["people", *(f"m{n}" for n in range(1500))]
    chain = [
        model(name, *PEOPLE.columns[::2], *texts("handle"), parents=[parent])
        for parent, name in pairwise(names)
    ]
    assert personal(*reversed(chain), PEOPLE) == {"handle"}


def test_code_that_cant_be_read_hides_new_text_but_not_the_whole_model():
    columns = (*texts("handle", "city", "renamed"), Column("score", "double"))
    assert personal(model("py", *columns, parents=["people"]), PEOPLE) == {"handle", "renamed"}
    assert personal(model("py", *columns, parents=["orders"]), ORDERS) == set()


def test_a_macro_that_could_read_any_column_is_judged_the_same_way():
    columns = (*texts("handle", "city", "renamed"), Column("score", "double"))
    staged = child("staged", "\n{{ fill_columns() }}\n", "people", *columns)
    assert personal(staged, PEOPLE) == {"handle", "renamed"}
    named = child("named", "{{ tidy('handle') }} as city", "people", *texts("city"))
    assert personal(named, PEOPLE) == {"city"}


def test_plain_lines_of_unreadable_code_still_count():
    code = "{{ begin() }} select\n p.city as town,\n lower(handle) as id,\n id as k\n {{ end() }}"
    table = model("t", *texts("town", "id", "k"), code=code, parents=["people"])
    assert personal(table, PEOPLE) == {"id", "k"}


def test_unreadable_code_is_followed_over_lines_and_through_aliases():
    code = """{{ begin() }} with a as (select trim(
        handle -- or city, (some day
    ) as h, cast(id as bigint) as k from x)
    select cast(
        h as bigint
    ) as digits, k + 1 as n {{ end() }}"""
    table = model(
        "t", Column("digits", "bigint"), Column("n", "int"), code=code, parents=["people"]
    )
    assert personal(table, PEOPLE) == {"digits"}


def test_a_macro_that_renames_a_column_passes_on_only_that_one():
    staff = model("staff", Column("pay", "int", personal=True), Column("fee", "int"))
    select = "{{ fill() }}) select\n{{ cents('pay', alias='a') }},\n{{ cents('fee', alias='b') }}\n"
    table = child("t", select, "staff", *(Column(name, "int") for name in "abc"))
    assert personal(table, staff) == {"a", "c"}


def test_a_macro_in_a_union_does_not_make_its_amounts_personal():
    names = ["handle", *(f"c{n}" for n in range(9))]
    wide = model("wide", *PEOPLE.columns[:2], *texts(*names[1:]))
    arm = f"{', '.join(names)}, id * 2 as amount, length(handle) as size, {{{{ more('c1') }}}}"
    select = f"{arm} from {{{{ ref('wide') }}}} union all select {arm}"
    table = child("t", select, "wide", Column("amount", "int"), Column("size", "int"))
    assert personal(table, wide) == {"size"}


def test_a_new_mark_reaches_a_cached_verdict(tmp_path):
    mart = child("mart", "status as state", "orders", *texts("state"))
    assert personal(mart, ORDERS, cache=Cache(tmp_path)) == set()
    assert personal(mart, replace(ORDERS, personal=True), cache=Cache(tmp_path)) == {"state"}


def test_results_are_masked_by_column():
    privacy, guard = offline(PEOPLE)
    query = guard.admit("select city, lower(handle) h, count(handle) n from people group by 1, 2")
    assert privacy.personal_outputs(query) == (False, True, False)
    result = Result(("city", "h", "n"), (("Bern", "canary", 1), ("Oslo", None, 0)), 7)
    masked = privacy.mask_result(query, result)
    assert (masked.rows, masked.row_count) == ((("Bern", MASK, 1), ("Oslo", None, 0)), 7)


def test_a_shape_in_a_result_is_masked_and_remembered(tmp_path):
    privacy, guard = offline(ORDERS, cache=Cache(tmp_path))
    result = Result(("id", "status"), ((1, "open"), (2, "ask ann@example.test")), 2)
    masked = privacy.mask_result(guard.admit("select id, status from orders"), result)
    assert masked.rows == ((1, MASK), (2, MASK))
    assert personal(ORDERS, cache=Cache(tmp_path)) == {"status"}


@pytest.fixture
def people(lab):
    lab.execute("""
        create table people as select 1 id, 'Canary Q''s "bird"' handle, 'Bern' city;
        create view casting as select cast(handle as int) as n from people""")
    casting = child("casting", "cast(handle as int) as n", "people", materialized="view")
    return lab.command(PEOPLE, replace(casting, columns=(Column("n", personal=False),)))


def test_no_way_of_selecting_shows_the_value(people):
    for text in [
        "select * from people",
        "select p from people p",
        "select to_json(p) as j from people p",
        "select columns('h.*') from people",
        "select #2 from people",
        "select b from people p(a, b, c)",
        "select city from people union all select handle from people",
        "select (select max(handle) from people) as m",
        "select unnest([handle]) as u from people",
        "pivot people on handle using count(*) group by city",
        "select * from (select city, handle from people) unpivot (v for k in (city, handle))",
    ]:
        query = people.guard.admit(text)
        result = people.session.run(query)
        assert "Canary" in repr(result)
        assert "Canary" not in repr(people.privacy.mask_result(query, result)), text


def error_of(command, text):
    query = command.guard.admit(text)
    with pytest.raises(QueryFailed) as failure:
        command.session.run(query)
    return failure.value.message, command.privacy.mask_error(query, failure.value.message)


def test_no_real_error_shows_the_value(people):
    for text in [
        "select cast(handle as int) from people",
        "select cast(upper(left(handle, 4)) as date) from people",
        "select strptime(handle, '%Y') from people",
        "select cast(handle as json) from people",
        "select cast(cast(p as text) as int) from people p",
        "select n from casting",
    ]:
        raw, masked = error_of(people, text)
        assert "cana" in raw.lower()
        assert "cana" not in masked.lower() and "bird" not in masked.lower(), masked
    assert "Could not convert string" in masked


def test_errors_about_names_stay_whole(people):
    for text in [
        "select handel from people",
        "select city, count(*) from people",
        "select id from people a, people b",
        "select x.id from people",
        "select handle + 1 from people",
    ]:
        raw, masked = error_of(people, text)
        assert masked.splitlines()[:2] == raw.splitlines()[:2]


@pytest.mark.parametrize(
    "template",
    [
        "Conversion Error: Could not convert string '{}' to INT32",
        'invalid input syntax for type integer: "{}"',
        "100038 (22018): Numeric value '{}' is not recognized",
        "400 Bad int64 value: {}; reason: invalidQuery",
        "Could not parse '{}",
    ],
)
@given(st.text("QZXJ0345 '\"\n\\@.-é", min_size=1))
def test_no_quoting_or_cut_lets_part_of_a_value_through(template, value):
    privacy, guard = offline(PEOPLE)
    query = guard.admit("select cast(handle as int) from people")
    masked = privacy.mask_error(query, template.format(value))
    assert not set("QZXJ045@é") & set(masked.replace("int64", ""))


@pytest.mark.parametrize("value", ["Will", "order", "city", "1", "column city does not exist"])
def test_a_value_that_is_an_everyday_word_is_masked_too(value):
    privacy, guard = offline(PEOPLE)
    query = guard.admit("select cast(handle as int) from people")
    masked = privacy.mask_error(query, f"Could not convert string '{value}' to INT32")
    assert masked == f"Could not convert string '{MASK}' to INT32"
    assert value not in privacy.mask_error(query, f"Bad int64 value: {value}")


def test_other_values_pass_unless_samples_are_off():
    message, result = "Could not convert string 'shipped' to INT32", Result(("a",), ((4,),), 1)
    for samples in (True, False):
        privacy, guard = offline(ORDERS, PEOPLE, samples=samples)
        query = guard.admit("select cast(status as int) a from orders")
        assert "shipped" not in privacy.mask_error(query, message)  # nothing is known of it yet
        for column in ORDERS.columns:
            privacy.note_judged(ORDERS, column.name, safe=True)
        assert ("shipped" in privacy.mask_error(query, message)) is samples
        assert privacy.mask_result(query, result).rows == ((4 if samples else MASK,),)


def test_personal_data_typed_in_a_question():
    privacy, _ = offline(PEOPLE)
    assert privacy.typed_personal("What did ann@example.test order?")
    assert not privacy.typed_personal("Orders over 1,000,000 per email domain since 2024-01-15")
