import pytest

from ssev_dbt.review.source_lines import source_line

SOURCE = """
{{ config(materialized='table') }}
{# why #}
select
    {{ cents('amount') }},
    {% for kind in kinds %}
    sum({{ kind }}) / count(*) as {{ kind }}_share,
    {% endfor %}
    id
from {{ ref('orders') }}
where a = 1"""
COMPILED = """select
    round(
        amount / 100.0
    ) as amount,

    sum(x) / count(*) as x_share,

    id
from "db"."main"."orders"
where a = 1"""


@pytest.mark.parametrize(
    ("line", "column", "expected"), [(1, 1, 4), (3, 9, 5), (6, 14, 7), (9, 6, 10), (10, 7, 11)]
)
def test_a_place_in_compiled_sql_is_traced_to_its_line(line, column, expected):
    assert source_line(SOURCE, COMPILED, line, column) == expected
