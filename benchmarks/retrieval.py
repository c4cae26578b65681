"""How often the chosen tables hold every table that a question's gold query reads.

python -m benchmarks.retrieval DATA_FOLDER [--keywords] [--tokens N]
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import mean

from msgspec.structs import replace

from benchmarks import datasets
from ssev_dbt.context.ddl import ddl
from ssev_dbt.context.retrieval.retriever import Retriever
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.core.settings import Settings
from ssev_dbt.llm.embeddings import Embedder
from ssev_dbt.project.manifest import read_catalog
from ssev_dbt.sql.guard import Guard
from ssev_dbt.sql.lineage import columns_read

SAMPLE = 2000
# A question, and the queries of which any one answers it: each the columns that it reads, by table.
Case = tuple[str, list[dict[str, set[str]]]]
# From a question to the tables shown, and the text that shows them.
Shower = Callable[[str], tuple[Sequence[Table], str]]

# Model-labelled. A space parts the tables of which any one will do.
STRIPE = {
    "Who are our ten biggest customers by total sales?": "stripe__customer_overview",
    "What was monthly recurring revenue at the end of June?": (
        "stripe__subscription_item_mrr_report"
    ),
    "Daily net activity for last week": "stripe__daily_overview",
    "Which invoices are overdue and unpaid?": "stripe__invoice_details stg_stripe__invoice",
    "How much did we pay in fees each month?": "stripe__balance_transactions stg_stripe__fee",
    "How many subscriptions were cancelled this year?": (
        "stripe__subscription_details stg_stripe__subscription"
    ),
    "Most common reasons for chargebacks": "stg_stripe__dispute stripe__balance_transactions",
    "Which coupons were redeemed the most?": "stg_stripe__coupon",
    "When did each payout arrive at the bank?": "stripe__payout_itemized_3 stg_stripe__payout",
    "Sales by card brand": "stripe__balance_transactions",
    "Why do payments fail?": "stg_stripe__charge",
    "Quantity billed for each product": (
        "stripe__line_item_enhanced stripe__invoice_line_item_details"
    ),
    "Total of credit notes issued by quarter": "stg_stripe__credit_note",
    "How much money did we give back to buyers in March?": (
        "stg_stripe__refund stripe__daily_overview stripe__balance_transactions"
    ),
    "Which plans are billed yearly?": "stg_stripe__price_plan",
    "Transfers that were reversed": "stg_stripe__transfer",
}


class KeywordsOnly(Embedder):
    def embed(self, texts: Sequence[str]) -> None:
        return None

    word_vectors = embed


def one_project(catalogs: dict[str, Catalog]) -> Catalog:
    """A name that clashes gets a number, so that nothing tells which database a table is from."""
    tables, seen = [], Counter[str]()
    for catalog in catalogs.values():
        for table in catalog.tables:
            seen[table.name.lower()] += 1
            count = seen[table.name.lower()]
            tables.append(replace(table, name=f"{table.name}_{count}") if count > 1 else table)
    return Catalog(catalog.dialect, tuple(tables))


def cases(questions: list[datasets.Question], catalogs: dict[str, Catalog]) -> Iterator[Case]:
    """Leaves out a question whose gold query can't be read against its own schema."""
    guards = {db_id: Guard(catalog) for db_id, catalog in catalogs.items()}
    for question in questions:
        golds = []
        for gold in question.golds:
            with suppress(Refused):
                query = guards[question.db_id].admit(gold)
                read = columns_read(query)
                golds.append({t.id: {c for of, c in read if of == t.id} for t in query.tables})
        if golds:
            yield question.question, golds


def suites(data: Path) -> Iterator[tuple[str, Catalog, list[Case]]]:
    spider = datasets.spider_catalogs(data)
    project = one_project(spider)
    yield "Spider dev", project, list(cases(datasets.spider_questions(data), spider))
    # The ranking's weights were chosen on the even-numbered training questions.
    held_out = random.Random(0).sample(datasets.spider_questions(data, "train")[1::2], SAMPLE)
    yield "Spider train, held out", project, list(cases(held_out, spider))

    defog = datasets.defog_catalogs(data)
    yield "defog", one_project(defog), list(cases(datasets.defog_questions(data), defog))

    folder = data / "manifests" / "fivetran_stripe"
    stripe = read_catalog(folder / "manifest.json", folder / "catalog.json")
    ids = {table.name: table.id for table in stripe.tables}
    labelled = [(asked, [{ids[name]: set()} for name in STRIPE[asked].split()]) for asked in STRIPE]
    yield "Stripe, model-labelled", stripe, labelled


def chosen_ddl(catalog: Catalog, settings: Settings, embedder: Embedder, cache: Cache) -> Shower:
    retriever = Retriever(catalog, settings, embedder, cache)

    def show(question: str) -> tuple[Sequence[Table], str]:
        choice = retriever.choose(question)
        texts = (
            ddl(table, catalog, omitted_columns=choice.trimmed.get(table.id, 0))
            for table in choice.tables
        )
        return choice.tables, "\n\n".join(texts)

    return show


def measure(show: Shower, asked: list[Case]) -> str:
    hits, whole, counts, sizes = [], [], [], []
    for question, golds in asked:
        tables, text = show(question)
        shown = {table.id: {column.name for column in table.columns} for table in tables}
        held = [gold for gold in golds if gold.keys() <= shown.keys()]
        hits.append(bool(held))
        whole.append(any(all(gold[table] <= shown[table] for table in gold) for gold in held))
        counts.append(len(shown))
        sizes.append(len(text))
    shares = f"{mean(hits):.1%} | {mean(whole):.1%}"
    return f"{len(asked)} | {shares} | {mean(counts):.0f} | {mean(sizes):,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keywords", action="store_true", help="use no embeddings")
    parser.add_argument("--tokens", type=int, default=Settings().context_tokens)
    arguments = parser.parse_args()
    embedder = KeywordsOnly() if arguments.keywords else Embedder()
    if not arguments.keywords and embedder.embed(["probe"]) is None:
        parser.error("the embedding model can't be had; pass --keywords to go without")
    settings = Settings(context_tokens=arguments.tokens)

    print("| Set | Tables | Questions | Gold tables | And columns | Tables shown | Characters |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, catalog, asked in suites(arguments.data):
            show = chosen_ddl(catalog, settings, embedder, Cache(Path(folder)))
            print(f"| {name} | {len(catalog.tables)} | {measure(show, asked)} |", flush=True)


if __name__ == "__main__":
    main()
