"""Names and shapes that give personal data away, and look-alikes that must not."""

from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.context.privacy.shapes import (
    column_looks_personal,
    has_personal_shape,
    is_personal_name,
)

PERSONAL_NAMES = """
email EMAIL customer_email emailAddress e_mail useremail billing.email phone phone_number Phone2
mobile contact_mobile telephone credit_card card_number ccNum cvv iban password PasswordHash passwd
api_key client_secret token access_token refreshToken ssn social_security_number passport_no tax_id
birth_date date_of_birth dob birthday street street_address address address_line_1 ip_address
first_name LastName surname id_token
"""
PLAIN_NAMES = """
name product_name city country email_opt_in is_email_verified has_phone email_domain email_sent_at
emails_sent token_count total_tokens prompt_tokens num_emails address_id card_type card_brand
microphone headphones iphone_sales discard cardinality span secretary passenger company
password_changed_at birth_country automobile hotel status phone_type
"""


def test_obvious_names_are_personal():
    assert [name for name in PERSONAL_NAMES.split() if not is_personal_name(name)] == []


def test_facts_about_personal_data_are_not():
    assert [name for name in PLAIN_NAMES.split() if is_personal_name(name)] == []


@pytest.mark.parametrize(
    "cell",
    [
        "ann@example.test",
        "wrote to Zoë.B+x@mail.example.test, no reply",
        "https://example.test/?u=ann%40example.test",
        "+41 44 555 01 23",
        "+14155550123",
        "call (415) 555-0123 today",
        "415-555-0123",
        "415.555.0123",
        "020 7946 0958",
        "078-05-1120",
        "4111111111111111",
        4111111111111111,
        "paid with 4111 1111 1111 1111.",
        "3782-822463-10005",
        "GB82 WEST 1234 5698 7654 32",
        "sk_" + "live_" + "a1" * 12,
        "AKIA" + "A1" * 8,
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc",
        "postgres://app:hunter2@db/prod",
        "retry with password=hunter2",
        '{"user": {"password": "hunter"}}',
        {"contact": {"to": "ann@example.test"}},
        [{"first_name": "Ann"}],
        "line one\n415-555-0123",
        ["line one\n415-555-0123"],
    ],
)
def test_one_such_cell_marks_the_column(cell):
    assert column_looks_personal(["plain", None, cell])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-15",
        "01-15-2024",
        "15.01.2024",
        "2024-01-15 10:30:00+01:00",
        "2024-01-15T10:30:00.123+0100",
        "4155550123",
        "1700000000000",
        "ORD-415-555-0123",
        "550e8400-e29b-41d4-a716-446655440000",
        "1 234 567.89",
        "+1234567.89",
        "123 456 7890.50",
        "10.0.0.1",
        "v1.2.3",
        "978-3-16-148410-0",
        "react@18.2.0",
        "@handle",
        "0.4111111111111111",
        "task-force-of-the-northern-region",
        '{"email_opt_in": "yes", "phone": null}',
        "Forgot password: user asked for a link",
        Decimal("4155550123.00"),
        date(2024, 1, 15),
        datetime(2024, 1, 15, 10, 30),
    ],
)
def test_dates_ids_and_amounts_do_not(cell):
    assert not column_looks_personal([cell])


def test_long_ids_that_pass_for_cards_by_chance_do_not():
    ids = [str(4000_0000_0000_0000 + n) for n in range(50)]
    assert any(map(has_personal_shape, ids))
    assert not column_looks_personal(ids)


@given(st.datetimes(), st.uuids(), st.decimals(allow_nan=False, places=2))
def test_no_time_uuid_or_amount_has_a_personal_shape(moment, uuid, amount):
    texts = (moment.isoformat(), str(moment), str(uuid), f"{amount:+,}")
    assert not any(map(has_personal_shape, texts))
