import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.context.selection import select_tables
from ssev_dbt.context.vectors import vectors
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Column, LeftOut
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.settings import Settings
from tests.support.retrieval import NoEmbedder, Recorder, WordEmbedder, catalog_of, table


def retriever(catalog, embedder=None, tokens=1000, folder=None, progress=None):
    return Retriever(
        catalog,
        Settings(context_tokens=tokens),
        embedder or NoEmbedder(),
        Cache(folder),
        progress or Recorder(),
    )


def filler(count):
    return [table(f"log_{n}", "id noted_at level detail origin") for n in range(count)]


def names(choice):
    return [shown.name for shown in choice.tables]


def text_of(choice, catalog):
    return "\n\n".join(
        ddl(shown, catalog, omitted_columns=choice.trimmed.get(shown.id, 0))
        for shown in choice.tables
    )


@pytest.mark.parametrize("embedder", [NoEmbedder, WordEmbedder])
@pytest.mark.parametrize("declared", [True, False])
def test_a_far_column_is_reached_through_an_unnamed_bridge_among_2000_models(embedder, declared):
    wide = [Column("id", "int"), *(Column(f"m{n}", "int", "A reading. " * 9) for n in range(299))]
    wide[279] = Column("carbonOffsetKg", "int", "Bought to make up for a voyage.")
    links = {"supplier_id": "suppliers", "vessel_id": "vessels"}
    catalog = catalog_of(
        table("suppliers", "id supplier_name country"),
        *(table(f"supplier_report_{n}", "id supplier_name total") for n in range(200)),
        *filler(1797),
        table("xref", "supplier_id vessel_id", links if declared else ()),
        table("vessels", wide),
    )
    choice = retriever(catalog, embedder()).choose("Total carbon offset by supplier country")

    text = text_of(choice, catalog)
    assert {"suppliers", "xref", "vessels"} <= set(names(choice))
    assert "carbonOffsetKg" in text and "make up for a voyage" in text
    assert len(text) <= 4000
    vessels = next(shown for shown in choice.tables if shown.name == "vessels")
    assert vessels.column("id")
    assert choice.trimmed == {"vessels": 300 - len(vessels.columns)}
    assert choice.omitted == 2000 - len(choice.tables)


def test_a_project_that_fits_is_shown_whole_in_one_order():
    catalog = catalog_of(table("zebras"), table("ants"), table("moles"))
    zebras, moles = (retriever(catalog).choose(question) for question in ("zebra", "a mole"))
    assert names(zebras) == names(moles) == ["ants", "moles", "zebras"]
    assert (zebras.nearest[0], moles.nearest[0]) == ("zebras", "moles")
    assert (zebras.omitted, zebras.trimmed) == (0, {})


def test_a_project_that_fits_imports_nothing_heavy():
    script = """
import sys
from ssev_dbt.context import examples, rules
from ssev_dbt.context.retrieval import retriever
from ssev_dbt.core import cache, catalog, settings
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.sql.guard import Guard
metric = catalog.Metric("revenue", "sum(x)")
project = catalog.Catalog("duckdb", (catalog.Table("t", "t"),), metrics=(metric,))
options, embedder, store = settings.Settings(rules=("A rule.",)), Embedder(), cache.Cache(None)
assert retriever.Retriever(project, options, embedder, store).choose("revenue").tables
assert rules.relevant_definitions("revenue", (), project, options, embedder).metrics
own = [catalog.Example("Revenue", "select 1", "project")]
assert examples.similar("revenue", own, Guard(project), embedder, store)
print(sorted({"numpy", "onnxruntime", "huggingface_hub"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_embeddings_find_what_keywords_cannot():
    catalog = catalog_of(*filler(200), table("doctors", "id ward"))
    question = "How many physicians?"
    assert "doctors" not in names(retriever(catalog).choose(question))
    assert retriever(catalog, WordEmbedder()).choose(question).nearest[0] == "doctors"


def test_a_wide_table_keeps_a_column_that_matches_only_in_meaning():
    columns = " ".join(f"m{n}" for n in range(400)) + " revenue"
    catalog = catalog_of(table("branches", columns))

    def kept(embedder):
        return retriever(catalog, embedder).choose("branch turnover").tables[0].column("revenue")

    assert kept(WordEmbedder()) and not kept(NoEmbedder())


def test_descriptions_go_before_columns_do():
    columns = [Column(f"c{n}", "int", f"Said at length. {'Blah. ' * 30}") for n in range(40)]
    catalog = catalog_of(table("t", [*columns, Column("margin", "int", "Price less cost.")]))
    choice = retriever(catalog, tokens=500).choose("margin")
    assert choice.trimmed == {}
    assert choice.tables[0].column("margin").description == "Price less cost."
    assert not choice.tables[0].column("c39").description


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("shipping addresses", "ShippingAddress"),
        ("zip code", "places"),
        ("languages", "countrylanguage"),
        ("cafe", "cafés"),
        ("去年の売上", "sales"),
        ("what was refunded", "payments"),
    ],
)
def test_words_match_however_they_are_written(question, wanted):
    catalog = catalog_of(
        *filler(200),
        table("ShippingAddress"),
        table("places", "zipcode"),
        table("countrylanguage"),
        table("cafés"),
        table("sales", description="月別の売上"),
        table("payments", [Column("state", accepted_values=("paid", "refunded"))]),
    )
    assert retriever(catalog).choose(question).nearest[0] == wanted


def test_a_documented_mart_outranks_the_layers_under_it():
    catalog = catalog_of(
        *filler(200),
        table("raw_refunds", "id x", kind="source"),
        table("stg_refunds", "id y"),
        table("fct_refunds", "id z", description="One row each."),
    )
    assert retriever(catalog).choose("refunds").nearest[0] == "fct_refunds"


def test_tables_that_are_asked_for_are_shown():
    choice = retriever(catalog_of(*filler(300))).choose("rows of log_250", also=["log_299", "gone"])
    assert {"log_250", "log_299"} <= set(names(choice))


def test_keys_to_tables_that_are_not_shown_are_dropped():
    lookups = [table(f"lookup_{n}", "id label code sort_order") for n in range(150)]
    links = {f"k{n}": lookup.id for n, lookup in enumerate(lookups)}
    catalog = catalog_of(table("facts", " ".join(links), links), *lookups)
    choice = retriever(catalog).choose("facts")
    targets = {key.to_table for shown in choice.tables for key in shown.foreign_keys}
    assert targets and targets < set(names(choice))


def test_unbuilt_models_are_named_when_relevant():
    left_out = (
        LeftOut(table("fct_refunds"), "unbuilt"),
        LeftOut(table("fct_visits"), "unbuilt"),
        LeftOut(table("refund_secrets"), "excluded"),
    )
    choice = retriever(catalog_of(table("orders"), left_out=left_out)).choose("refunds by day")
    assert choice.unbuilt == ("fct_refunds",)


def embedded_tables(catalog, folder):
    embedder, progress = WordEmbedder(), Recorder()
    choice = retriever(catalog, embedder, folder=folder, progress=progress).choose("physicians")
    return [text for text in embedder.texts if ":" in text], progress.stages, choice


def test_only_changed_tables_are_embedded_again(tmp_path):
    before = catalog_of(*filler(200), table("nurses"), stamp="1")
    texts, stages, cold = embedded_tables(before, tmp_path)
    assert len(texts) == 201 and stages
    assert embedded_tables(before, tmp_path) == ([], [], cold)

    after = catalog_of(*filler(200), table("doctors"), stamp="2")
    texts, _, choice = embedded_tables(after, tmp_path)
    assert len(texts) == 1 and choice.nearest[0] == "doctors"


def test_a_selection_costs_no_vectors(tmp_path):
    embedded_tables(catalog_of(*filler(200)), tmp_path)
    grown = catalog_of(*filler(201))
    assert embedded_tables(select_tables(grown, [], ["log_1*"]), tmp_path)[0]
    assert embedded_tables(grown, tmp_path)[0] == []


def test_an_index_made_without_the_model_gains_vectors_later(tmp_path):
    catalog = catalog_of(*filler(200), table("doctors"), stamp="1")
    retriever(catalog, folder=tmp_path).choose("physicians")
    assert embedded_tables(catalog, tmp_path)[2].nearest[0] == "doctors"
    assert retriever(catalog, folder=tmp_path).choose("doctor").nearest[0] == "doctors"


def test_an_interrupted_first_run_is_resumed(tmp_path):
    class Interrupting(Recorder):
        def stage(self, label, done=None, total=None):
            if done:
                raise KeyboardInterrupt

    texts, embedder = [f"text {n}" for n in range(250)], WordEmbedder()
    with pytest.raises(KeyboardInterrupt):
        vectors(texts, WordEmbedder(), Cache(tmp_path), "texts", Interrupting())
    vectors(texts, embedder, Cache(tmp_path), "texts")
    assert len(embedder.texts) == 150


def test_only_a_shortlist_is_embedded_and_earlier_questions_change_no_choice(tmp_path, monkeypatch):
    monkeypatch.setattr("ssev_dbt.context.retrieval.meaning.SHORTLIST_CHARS", 3000)
    catalog = catalog_of(*filler(300), table("doctors"), stamp="1")
    texts, _, cold = embedded_tables(catalog, None)
    assert 0 < len(texts) < 100 and cold.nearest[0] == "doctors"
    for question in ("log 250", "log 180", "log 299"):
        retriever(catalog, WordEmbedder(), folder=tmp_path).choose(question)
    assert embedded_tables(catalog, tmp_path)[2] == cold


def test_a_damaged_cache_changes_nothing(tmp_path):
    catalog = catalog_of(*filler(200), table("doctors"), stamp="1")
    first = embedded_tables(catalog, tmp_path)[2]
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert embedded_tables(catalog, tmp_path)[2] == first


def test_threads_share_one_index_and_get_their_own_answers():
    embedder = WordEmbedder()
    shared = retriever(catalog_of(*filler(200)), embedder)
    firsts = parallel_map(lambda n: shared.choose(f"log {n}").nearest[0], range(16))
    assert firsts == [f"log_{n}" for n in range(16)]
    assert embedder.looked_up.count("log") == 1 + 16  # for the index, and for each question


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 90), st.text(max_size=300)), min_size=1, max_size=25),
    st.text(max_size=40),
    st.integers(500, 2000),
)
def test_any_choice_fits_its_budget(shapes, question, tokens):
    catalog = catalog_of(
        *(
            table(f"t{n}", [Column(f"c{c}", "int", docs) for c in range(width)], description=docs)
            for n, (width, docs) in enumerate(shapes)
        )
    )
    choice = retriever(catalog, tokens=tokens).choose(question)
    assert choice.tables
    assert len(text_of(choice, catalog)) <= tokens * 4
