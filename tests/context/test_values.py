"""Samples, lists, ranges and look-ups, on a real DuckDB."""

import dataclasses

import pytest
from msgspec.structs import replace

from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.values.text import TableValues
from ssev_dbt.core.catalog import Column
from ssev_dbt.sql.dialects import traits
from tests.support.lab import model

SALES = model("sales")
CITIES = """
    create table sales as
    select n as id, case when n < 5000 then 'Zurich' else 'Town ' || n % 198 end as city,
        'buyer ' || n as buyer, ['open', 'paid ', 'paid '][n % 3 + 1] as status,
        date '2024-01-01' + (n % 366)::int as sold_on
    from range(6000) t(n);
    insert into sales values (6000, 'zurich', 'Åsa von Müller', 'open', null)"""


def test_lists_ranges_and_rows(lab):
    lab.execute(CITIES)
    values = lab.command(SALES).values_of("sales", "revenue for zurich")
    assert values.notes["status"] == "all values: 'paid ', 'open'"
    assert values.notes["sold_on"] == "from 2024-01-01 to 2024-12-31"
    assert values.notes["city"].startswith("partial list, 11 of 200 values: 'Zurich', ")
    assert values.matches == {"city": ("'Zurich'", "'zurich'")}
    assert values.sample.splitlines() == [
        "-- Sample rows (id, city, status, sold_on):",
        "-- 0, 'Zurich', 'open', 2024-01-01",
        "-- 1, 'Zurich', 'paid ', 2024-01-02",
        "-- 2, 'Zurich', 'paid ', 2024-01-03",
    ]
    assert values.notes["buyer"] == "values withheld, of the form a 9999"


def test_a_small_table_takes_one_query_and_shows_the_same(lab, monkeypatch):
    lab.execute("""create table visits as select
        ['new', 'done', 'done', null][n % 4 + 1] as status, null::text as remark, n * 2 as minutes,
        repeat('x', 500) || n as body, case when n > 5 then date '2024-01-01' + n::int end as day
        from range(40) t(n)""")

    def read():
        command = lab.command(model("visits"), sample_hours=0)
        before = command.session.queries
        return command.values_of("visits", "done"), command.session.queries - before

    values, queries = read()
    monkeypatch.setattr("ssev_dbt.context.values.profiler.SMALL_ROWS", 3)
    assert read() == (values, queries + 1) and {"status", "remark", "day"} <= values.notes.keys()


def test_a_warm_cache_gives_the_same_values_with_fewer_queries(lab):
    lab.execute(CITIES)
    cold = lab.command(SALES)
    first = cold.values_of("sales", "what did asa von muller buy")
    assert first.matches == {"buyer": ("'Åsa von Müller'",)}
    assert cold.session.queries <= 5

    warm = lab.command(SALES)
    assert warm.values_of("sales", "what did asa von muller buy") == first
    other = warm.values_of("sales", "paid sales of buyer 5999")
    assert (other.notes, other.sample) == (first.notes, first.sample)
    assert other.matches["status"] == ("'paid '",)
    assert other.matches["buyer"] == ("'buyer 5999'",)
    assert warm.session.queries == 2  # one look-up a question
    warm.values_of("sales", "sales by city and status")
    assert warm.session.queries == 2


@pytest.mark.parametrize("change", [{"sample_hours": 0}, {"stamp": "other data"}])
def test_the_cache_expires(lab, change):
    lab.execute("create table sales as select 'old' as status")
    lab.command(SALES).values_of("sales")
    lab.execute("update sales set status = 'new'")
    assert "'old'" in lab.command(SALES).values_of("sales").sample
    assert "'new'" in lab.command(SALES, **change).values_of("sales").sample


def test_a_huge_table_is_read_in_part_and_says_so(lab, monkeypatch):
    row_store = dataclasses.replace(traits("duckdb"), is_column_store=False)  # a shorter scan
    monkeypatch.setattr("ssev_dbt.context.values.probes.traits", lambda dialect: row_store)
    lab.execute("""
        create view sales as select if(n < 9e8, 'early', 'late') as era, date '2024-01-01' as day
        from range(1000000000) t(n)""")
    notes = lab.command(SALES).values_of("sales", "late sales").notes
    assert notes["era"].startswith("partial list, 1 of at least 1 values")
    assert notes["day"].startswith("partial range")


def test_slow_failing_and_partitioned_tables_are_skipped_with_a_note(lab):
    lab.execute("""
        create table sales as select 'open' as status;
        create table events as select 'open' as status;
        create view failing as select cast(status as int) as n from sales;
        create view slow as select sum(hash(n)) as n from range(1000000000000) t(n)""")
    tables = (SALES, model("failing"), model("slow"), model("events", required_filter="day"))
    for queries in (range(1, 9), [0]):
        command = lab.command(*tables, query_timeout=1)
        values = command.values.of(command.catalog.tables, "open sales")
        assert [found.sample.count("open") for found in values.values()] == [1, 0, 0, 1]
        assert command.values.skipped == (
            "Values of failing were not sampled: a query on it failed.",
            "Values of slow were not sampled: reading it took too long.",
            "Some values of events were not sampled: a query on it needs a partition filter.",
        )
        assert command.session.queries in queries
    assert command.values.exists(command.table("events"), "status", "open") is None


def test_no_cell_leaves_its_comment(lab):
    lab.execute("""
        create table sales as select unnest([
            e'a\\ndrop table x;', 'b' || chr(8232) || chr(27) || '```', repeat('long ', 500)
        ]) as "order", {'k': e'x\\ny'} as nested, 'ab'::blob as "two words" """)
    command = lab.command(SALES, safe_columns=("*",))
    values = command.values_of("sales")
    assert [line[:3] for line in values.sample.splitlines()] == ["-- "] * 4
    assert all(line.isprintable() and len(line) < 100 for line in values.sample.split("\n"))
    assert "```" not in values.sample
    assert values.notes["order"].startswith("partial list, 2 of at least 3")
    assert len(ddl(command.table("sales"), command.catalog, values.notes).splitlines()) == 5


def test_only_the_given_tables_and_columns_are_shown_within_the_budget(lab):
    columns = ", ".join(f"'value {n} ' || n % 4 as column_{n}" for n in range(45))
    lab.execute(f"""
        create table sales as select {columns} from range(20) t(n);
        create table other as select 'untouched' as a""")
    command = lab.command(SALES, model("other"))
    sales = command.table("sales")
    values = command.values.of([sales], "value 44 3", budget=500)[sales.id]
    assert 400 < len(values.sample) + sum(map(len, values.notes.values())) <= 500
    assert values.matches["column_44"][0] == "'value 44 3'"
    narrow = command.values.of([replace(sales, columns=sales.columns[:1])], "")[sales.id]
    assert (list(narrow.notes), narrow.sample.count("value")) == (["column_0"], 3)
    assert b"untouched" not in lab.cached_bytes()


def test_personal_values_reach_neither_text_nor_cache(lab):
    lab.execute("""
        create table people as select 'canary-' || n as handle, 'Bern' as city,
            if(n = 700, 'ask canary@example.test', 'canary-note') as note,
            {'to': 'canary@example.test'} as nested
        from range(900) t(n);
        create table mart as select handle as contact, left(note, 6) as gist, city from people""")
    code = "select handle as contact, left(note, 6) as gist, city from {{ ref('people') }}"
    tables = (
        model("mart", code=code, parents=["people"]),
        model("people", Column("handle", personal=True)),
    )
    command = lab.command(*tables)
    text = repr(command.values.of(command.catalog.tables, "canary in bern"))
    assert "Bern" in text and "canary" not in text
    assert command.values.nearest(command.table("mart"), "contact", "canary-") == ()
    assert command.values.exists(command.table("mart"), "contact", "canary-1")
    assert b"Bern" in lab.cached_bytes() and b"canary" not in lab.cached_bytes()
    assert lab.command(*tables).personal("mart") == {"contact", "gist"}


def test_a_personal_column_is_never_selected(lab):
    lab.execute("create view sales as select error('read')::text as email, 'Bern' as city")
    assert "Bern" in lab.command(SALES).values_of("sales").sample


def test_saying_that_a_column_is_not_personal_wins_over_name_and_shape(lab):
    lab.execute("create table sales as select 'help@example.test' as email")
    command = lab.command(model("sales", Column("email", personal=False)))
    assert "help@example.test" in command.values_of("sales").sample


@pytest.mark.parametrize("asked_about", ["sales", "other"])
def test_a_later_mark_clears_the_cache_at_once(lab, asked_about):
    lab.execute("""
        create table sales as select 'canary' as tier, 'Bern' as city;
        create table other as select 'Oslo' as city""")
    command = lab.command(SALES, model("other"))
    assert "canary" in repr(command.values.of(command.catalog.tables, "canary"))
    marked = lab.command(model("sales", Column("tier", personal=True)), model("other"))
    assert "canary" not in repr(marked.values_of(asked_about, "canary"))
    assert b"Bern" in lab.cached_bytes() and b"canary" not in lab.cached_bytes()
    assert marked.session.queries == 0


def test_with_samples_off_there_are_no_values(lab):
    lab.execute(CITIES)
    lab.command(SALES).values_of("sales")
    command = lab.command(SALES, samples=False)
    assert command.values_of("sales", "zurich") == TableValues()
    assert command.values.nearest(command.table("sales"), "city", "Zurik") == ()
    assert command.session.queries == 0


def test_exists_is_live_and_nearest_reaches_past_the_cached_list(lab):
    lab.execute(CITIES)
    lab.command(SALES).values_of("sales")
    lab.execute("update sales set status = 'it''s new' where status = 'open'")
    command = lab.command(SALES)
    sales, values = command.table("sales"), command.values
    answers = [values.exists(sales, "STATUS", text) for text in ("it's new", "open", "paid")]
    assert answers == [True, False, False]
    assert values.exists(sales, "id", "not a number") is None
    assert values.nearest(sales, "status", "Paid") == ("paid ",)
    assert values.nearest(sales, "buyer", "asa von muller") == ("Åsa von Müller",)
    assert values.nearest(sales, "buyer", "Asa von Mueller") == ()
    safe = lab.command(SALES, safe_columns=("buyer",)).values
    assert safe.nearest(sales, "buyer", "Asa von Mueller") == ("Åsa von Müller",)


def test_a_long_question_is_looked_up_in_a_wide_table(lab, monkeypatch):
    monkeypatch.setattr("ssev_dbt.context.values.profiler._COMMONEST", 1)
    monkeypatch.setattr("ssev_dbt.context.values.profiler._ALL_UP_TO", 0)
    columns = ", ".join(f"if(n = 9, 'Zürich', 'Bern') as place_{n}" for n in range(25))
    lab.execute(f"create table sales as select {columns} from range(10) t(n)")
    command = lab.command(SALES)
    question = " ".join(f"{letter}businessintelligence" for letter in "abcdefghijklmnopqrstuvwxyz")
    assert command.values_of("sales", f"{question} in Zurich").matches["place_0"] == ("'Zürich'",)
    assert command.values.skipped == ()


def test_codes_come_first_when_room_is_short(lab):
    lab.execute("""
        create table sales as select ['a b', 'c d'][n % 2 + 1] as status_text, 'Oslo' as city
        from range(9) t(n);
        create table roles as select unnest(['AG', 'PH', 'UW']) as role""")
    command = lab.command(SALES, model("roles"))
    values = command.values.of(command.catalog.tables, "", budget=40).values()
    assert [found.notes for found in values] == [{}, {"role": "all values: 'AG', 'PH', 'UW'"}]


def test_what_earlier_questions_read_of_a_wide_table_does_not_show(lab):
    columns = ", ".join(f"'Oslo' as city_{n}" for n in range(151))
    lab.execute(f"create table sales as select {columns}")

    def values(position):
        command = lab.command(SALES)
        sales = command.table("sales")
        return command.values.of([replace(sales, columns=(sales.columns[position],))], "in Oslo")

    cold = values(0)
    values(1)
    assert values(0) == cold


def test_a_look_up_that_found_nothing_is_not_repeated(lab):
    lab.execute(CITIES)
    lab.command(SALES).values_of("sales", "what did Nobody buy")
    warm = lab.command(SALES)
    assert warm.values_of("sales", "what did Nobody buy").matches == {}
    assert warm.session.queries == 0
