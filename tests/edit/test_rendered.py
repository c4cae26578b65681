"""Carrying a repair onto a text gives the repair's words, and keeps every comment."""

from hypothesis import given
from hypothesis import strategies as st

from ssev_dbt.core.catalog import Catalog, Relation, Table
from ssev_dbt.edit.rendered import query_edits
from ssev_dbt.sql.edits import apply
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.jinja import live_jinja, tags
from ssev_dbt.sql.tokens import text_tokens

TABLE = Table("t", "t", refs=(("ref", "t"),), relation=Relation("db", "main", "t", "main.t"))
CATALOG = Catalog("duckdb", (TABLE,))
REPAIR = "select a,\n  sum(b - -1) as c -- theirs\nfrom {{ ref('t') }}\nwhere d = 'x y'\ngroup by a"
WORDS = [p.text for p in text_tokens(REPAIR, "duckdb") if p.kind != "comment"]
GAPS = st.sampled_from([" ", "\n", "\n    ", " -- mine\n", " /* mine */ "])
SLIPS = st.sampled_from([None] * 6 + ["", "zz", ",", "(", "'q'", "select"])


@given(st.lists(st.tuples(GAPS, SLIPS), min_size=len(WORDS), max_size=len(WORDS)))
def test_any_slips_are_corrected_in_place(slips):
    pairs = zip(WORDS, slips, strict=True)
    text = "".join((word if slip is None else slip) + gap for word, (gap, slip) in pairs)
    new = apply(text, query_edits(text, Guard(CATALOG).admit(REPAIR), CATALOG, with_refs=True))
    assert [p.text for p in text_tokens(new, "duckdb") if p.kind != "comment"] == WORDS
    assert new.count("mine") == text.count("mine") and "theirs" not in new


def test_tags_end_where_jinja_ends_them():
    own = ["{{ f({'a': {'b': '}}'}}) }}", "{% set q %}{{ x }}{% endset %}", "{# ' #}", "{% if a %}"]
    text = " s ".join([*own, "{{ ref('t') }}", "{{ '{' }}"])
    assert len(list(tags(text))) == 6 and live_jinja(text) == own
