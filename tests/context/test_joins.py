import pytest

from ssev_dbt.context.retrieval.joins import Join, join_path, shared_key_pairs
from ssev_dbt.core.catalog import LeftOut
from tests.support.retrieval import catalog_of, table

ENROLMENTS = table("enrolments", "who what", {"who": "students", "what": "courses"})


def test_a_path_runs_through_a_bridge_in_the_direction_asked():
    catalog = catalog_of(table("students"), table("courses"), ENROLMENTS, table("rooms"))
    assert join_path(catalog, "students", "courses") == [
        Join("students", ("id",), "enrolments", ("who",)),
        Join("enrolments", ("what",), "courses", ("id",)),
    ]
    assert join_path(catalog, "students", "students") == []
    assert join_path(catalog, "students", "rooms") is None


def test_no_path_runs_through_a_table_that_is_left_out():
    left_out = (LeftOut(ENROLMENTS, "excluded"),)
    catalog = catalog_of(table("students"), table("courses"), left_out=left_out)
    assert join_path(catalog, "students", "courses") is None


@pytest.mark.parametrize(
    ("column", "target", "key"),
    [
        ("company_id", "companies", "id"),
        ("COMPANY_ID", "dim_companies", "COMPANY_ID"),
        ("companyId", "Company", "Id"),
        ("parent_company_key", "crm__companies", "company_key"),
    ],
)
def test_obvious_names_join_where_no_key_is_declared(column, target, key):
    catalog = catalog_of(table("deals", f"id {column}"), table(target, f"label {key}"))
    assert join_path(catalog, "deals", target) == [Join("deals", (column,), target, (key,), False)]


def test_a_guess_stays_in_its_own_layer():
    catalog = catalog_of(table("stg_deals", "user_id"), table("stg_users"), table("users"))
    assert join_path(catalog, "stg_deals", "stg_users")
    assert join_path(catalog, "stg_deals", "users") is None


def test_nothing_is_guessed_when_in_doubt():
    catalog = catalog_of(
        table("deals", "id user_id paid"), table("a__users"), table("b__users"), table("pa")
    )
    for other in ("a__users", "b__users", "pa"):
        assert join_path(catalog, "deals", other) is None


def test_tables_that_share_a_rare_key_name_are_namesakes():
    others = [table(f"t{n}", "id tenant_id") for n in range(9)]
    catalog = catalog_of(table("author", "aid name"), table("writes", "AID name"), *others)
    assert list(shared_key_pairs(catalog)) == [("author", "writes")]
