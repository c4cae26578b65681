"""Holding a question against known values."""

import pytest

from ssev_dbt.context.values.profile import TableProfile, Withheld, value_list
from ssev_dbt.context.values.search import ValueSearch, best_matches, nearest_values

VALUES = [
    *("Zürich", "ZURICH ", "New York", "York", "São Paulo", "Straße", "Łódź", "東京", "Москва"),
    *("credit_card", "PayPal", "refunded", "Category", "Germany", "Europe", "O'Hare", "US", "IN"),
    *("The Who", "Philadelphia", "Acme Holdings Ltd", "order", "A", "2014"),
]


def matched(question, values=VALUES, names=()):
    profile = TableProfile(0, ("c",), lists={"c": value_list(values)})
    return best_matches(ValueSearch(question, names), {"t": profile}, {}).get(("t", "c"), [])


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("revenue for zurich", ["Zürich", "ZURICH "]),
        ("stores in new york", ["New York", "York"]),
        ("sao paulo and lodz", ["São Paulo", "Łódź"]),
        ("on the strasse", ["Straße"]),
        ("東京の売上は", ["東京"]),
        ("продажи москва", ["Москва"]),
        ("paid by credit cards", ["credit_card"]),
        ("paid by pay pal", ["PayPal"]),
        ("how many refunds", ["refunded"]),
        ("all categories", ["Category"]),
        ("European sales", ["Europe"]),
        ("flights from ohare", ["O'Hare"]),
        ("sales in the US", ["US"]),
        ("tell us what is in stock", []),
        ("songs by 'the who'", ["The Who"]),
        ("sales in philadelpiha", ["Philadelphia"]),
        ("invoices for Acme", ["Acme Holdings Ltd"]),
        ("rows with grade A", ["A"]),
        ("A list of sales in 2014", ["2014"]),
        ("", []),
    ],
)
def test_finds_what_the_question_names(question, expected):
    assert matched(question) == expected


def test_a_word_with_many_spellings_does_not_crowd_out_another():
    crowd = ["red" + " " * padding for padding in range(80)]
    found = matched("red or blue", [*crowd, "Blue"])
    assert "Blue" in found
    assert len(found) == 40


def test_the_schemas_own_words_are_not_sought_inside_values():
    values = ["customer request", "late delivery"]
    assert matched("customers who were late", values, ["customer_id"]) == ["late delivery"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("zurich", ("Zürich", "ZURICH ")),
        ("Germny", ("Germany",)),
        ("refund", ("refunded",)),
        ("qqqqqq", ()),
    ],
)
def test_nearest_values(value, expected):
    assert nearest_values(value, [value_list(VALUES)]) == expected


def test_a_short_full_list_is_offered_when_nothing_is_near():
    assert nearest_values("female", [value_list(["F", "M"], 2, whole=True)]) == ("F", "M")


def test_a_small_number_is_not_looked_up_in_a_column_of_long_ids():
    search = ValueSearch("the top 10 parcels, and t48113907")
    assert search.words_to_find(Withheld("A99999999")) == ["t48113907"]
    assert search.words_to_find(Withheld("AA-999")) == ["10", "t48113907"]
