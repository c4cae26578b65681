"""What no docs say, and a prompt learns from the data or from a model's SQL."""

import pytest

from ssev_dbt.core.catalog import Column
from tests.context.test_inherited import FROM, mart, shown
from tests.context.test_keys import lines
from tests.support.lab import model


@pytest.mark.parametrize(
    ("values", "note"),
    [
        ("640, -1, 710", "-1 is its only negative value, so it may stand for unknown"),
        ("3, 10, 99", "99 is far above its other values, so it may stand for unknown"),
        ("-1, 0, 1", None),
        ("-1, -9, -4, 30", None),
        ("40, 99, 75", None),
        ("20, 871", None),
    ],
)
def test_a_placeholder_is_named_even_where_the_other_numbers_are_withheld(lab, values, note):
    lab.execute(f"create table people as select unnest([{values}]) as score")
    found = lab.command(model("people")).values_of("people")
    assert (found.notes.get("score"), found.sample) == (note, "")


@pytest.mark.parametrize(
    ("odd", "remark"), [("cl-70019", ", some in lower case"), ("CL-70019 ", ", some padded")]
)
def test_a_withheld_key_that_is_typed_unevenly_says_so(lab, odd, remark):
    lab.execute(f"create table t as select unnest(['CL-70011', 'CL-70012', '{odd}']) as case_no")
    notes = lab.command(model("t")).values_of("t").notes
    assert notes["case_no"] == f"values withheld, of the form AA-99999{remark}"


@pytest.mark.parametrize(
    ("question", "hints"),
    [
        ("top 3 plans by customer last month", set()),
        ("plans of the last 4 weeks", set()),
        ("plans that renew monthly", {"'month'"}),
        ('plans with code "3"', {"'3'"}),
        ("plans in the United States", {"'United States'"}),
    ],
)
def test_ordinary_words_of_the_question_give_no_value_hints(lab, question, hints):
    lab.execute(
        "create table plans as from (values ('month', 'customer', '3', 'United States', 1),"
        " ('year', 'team', '4', 'United Kingdom', 2)) t(period, level, code, country, customer_id)"
    )
    matches = lab.command(model("plans")).values_of("plans", question).matches
    assert {value for values in matches.values() for value in values} == hints


@pytest.mark.parametrize(
    ("condition", "literal"),
    [
        ("ref_no not like 'QA-%'", "'QA-%'"),
        ("email not like '%test%'", "'%test%'"),
        ("birth_date <> '1900-01-01'", "'1900-01-01'"),
    ],
)
def test_a_literal_that_is_no_ones_value_is_quoted(condition, literal):
    assert literal in shown(mart(f"select id {FROM} where {condition}"))


def test_the_labels_of_a_case_are_judged_together():
    def formula(*labels):
        whens = " ".join(f"when {n} then '{label}'" for n, label in enumerate(labels))
        return shown(mart(f"select case id {whens} end as book {FROM}", "book"))

    assert "'Homeowners'" in formula("Personal Auto", "Homeowners", "Small Business", "Travel")
    assert "Maria" not in formula("Maria Gonzalez", "John Smith", "Other", "Unknown")


@pytest.mark.parametrize(
    ("script", "join"),
    [
        (
            "create table paper as select 'x' as title, range as pid from range(4);"
            "create table writes as select 'y' as note, range % 3 as pid from range(6)",
            "writes.pid = paper.pid",
        ),
        (
            "create table paper as select range as sbcustid from range(4);"
            "create table writes as select 7 as n, range % 3 as sbtxcustid from range(6)",
            "writes.sbtxcustid = paper.sbcustid",
        ),
        (
            "create table paper as select 'P' || range as paper_code from range(4);"
            "create table writes as select 'P' || (range % 3) as from_paper from range(6)",
            "writes.from_paper = paper.paper_code",
        ),
        (
            "create table paper as select 1 as n, 'P' || range as paper_name from range(4);"
            "create table writes as select 1 as n, 'P' || (range % 3) as paper_name from range(6)",
            "writes.paper_name = paper.paper_name",
        ),
        (
            "create table paper as select range as paper_id from range(4);"
            "create table writes as select range % 3 as cited_id from range(6)",
            "writes.cited_id = paper.paper_id",
        ),
        (
            "create table paper as select range as paper_id from range(4);"
            "create table writes as select range as cited_id, 2 as pages_per_paper from range(6)",
            None,
        ),
    ],
)
def test_a_join_with_a_weak_sign_is_shown_if_the_data_bears_it_out(lab, script, join):
    lab.execute(script)
    writes = model("writes", Column("cited_id", description="The paper that it cites."))
    found = [line.partition(":")[0] for line in lines(lab.command(model("paper"), writes))]
    assert found == ([join] if join else [])


def test_a_description_that_repeats_the_name_suggests_no_join(lab):
    lab.execute(
        "create table course as select range as course_id from range(4);"
        "create table offers as select range % 3 as section_number from range(6)"
    )
    column = Column("section_number", description="The section number of the course")
    assert lines(lab.command(model("course"), model("offers", column))) == []


def test_a_models_join_to_a_subtype_does_not_hide_the_supertype(lab):
    lab.execute(
        "create table party as select range as party_id from range(20);"
        "create table agent as select range as agent_id from range(3);"
        "create table roles as select 'x' as kind, range % 20 as party_id from range(40);"
        "create table book as select 1 as n"
    )
    code = "select 1 as n from {{ ref('roles') }} r join {{ ref('agent') }} on party_id = agent_id"
    book = model("book", parents=("roles", "agent"), code=code)
    found = lines(lab.command(model("party"), model("agent"), model("roles"), book))
    assert "roles.party_id = party.party_id: many to one" in found and len(found) == 2
