from ssev_dbt.context.rules import RULE_CHARS, relevant_definitions
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import LeftOut, Metric
from ssev_dbt.core.settings import Settings
from tests.support.retrieval import NoEmbedder, WordEmbedder, catalog_of, table

MANY = tuple(f"Depot {n} closes for stocktaking in week {n}." for n in range(300))


def rules(question, tables=(), embedder=None, cache=None, **settings):
    arguments = (catalog_of(*tables), Settings(**settings), embedder or NoEmbedder())
    return relevant_definitions(question, tables, *arguments, cache or Cache(None)).rules


def metrics(question, *known, embedder=None, terms=None, tables=(), **fields):
    catalog = catalog_of(*tables, metrics=known, **fields)
    found = relevant_definitions(
        question, (), catalog, Settings(terms=terms or {}), embedder or NoEmbedder()
    )
    return [metric.name for metric in found.metrics]


def test_a_few_rules_are_all_shown():
    few = ("Leave out test accounts.", "Years start in April.")
    assert rules("revenue", rules=few) == few


def test_of_hundreds_only_the_relevant_are_shown():
    known = (*MANY, "Revenue is net of tax.", "Invoices marked void never count.")
    assert rules("revenue by month", rules=known) == known[-2:-1]
    assert rules("revenue by month", [table("invoices")], rules=known) == known[-2:]


def test_rules_stay_within_their_budget_and_keep_the_best():
    shown = rules("When does depot 299 close?", rules=MANY)
    assert MANY[299] in shown and sum(map(len, shown)) <= RULE_CHARS


def test_rules_are_found_by_meaning_and_embedded_once(tmp_path):
    known = (*MANY, "Revenue is net.")
    for embedded in (302, 1):
        embedder = WordEmbedder()
        assert known[-1] in rules("turnover", (), embedder, Cache(tmp_path), rules=known)
        assert len(embedder.texts) == embedded


def test_a_term_brings_the_terms_that_define_it():
    terms = {
        "whale": "an active customer over 10k",
        "active customer": "ordered lately",
        "GMV": "x",
    }
    assert rules("How many whales?", terms=terms) == (
        "whale: an active customer over 10k",
        "active customer: ordered lately",
    )


def test_terms_may_be_small_words_or_define_each_other():
    terms = {"US": "not overseas", "overseas": "outside the US", "IT": "computing"}
    assert rules("sales in the US", terms=terms) == ("US: not overseas", "overseas: outside the US")


def test_metrics_are_found_by_name_description_term_or_meaning():
    known = (
        Metric("gross_revenue", "a"),
        Metric("revenue", "b"),
        Metric("aov", "c", "The average value of a basket."),
    )
    assert metrics("revenue by month", *known) == ["revenue", "gross_revenue"]
    assert metrics("average basket", *known) == ["aov"]
    assert metrics("spend", *known, terms={"spend": "AOV"}) == ["aov"]
    assert metrics("turnover", *known) == []
    embedder = WordEmbedder()
    embedder.embed(["x"])  # that the model has started must not change a small project's prompt
    assert metrics("turnover", *known, embedder=embedder) == []
    many = [table(f"t{n}") for n in range(50)]
    assert metrics("turnover", *known, embedder=embedder, tables=many)[0] == "revenue"


def test_a_metric_on_an_unreadable_table_is_not_shown():
    left_out = (LeftOut(table("pay"), "private"),)
    assert metrics("payroll", Metric("payroll", "x", tables=("pay",)), left_out=left_out) == []


def test_once_tables_are_chosen_a_metric_needs_its_own_among_them():
    pay, staff = table("pay"), table("staff")
    catalog = catalog_of(pay, staff, metrics=(Metric("payroll", "x", tables=("pay",)),))
    found = [
        len(relevant_definitions("payroll", chosen, catalog, Settings(), NoEmbedder()).metrics)
        for chosen in ([], [pay], [staff])
    ]
    assert found == [1, 1, 0]
