"""What a question asks for settles a doubt, in any language, and for as long as the file lasts."""

import json

import pytest

from tests.support.command import fenced, is_repair

EVERY_ROW = "select count(*) as n from products"
LIVE_ROWS = f"{EVERY_ROW} where not is_deleted"
JOINED = """select c.customer_id, count(o.order_id) as n
from customers as c join orders as o on o.customer_id = c.customer_id group by 1"""
OTHER_PLANS = "select count(*) as n from products where line <> 'basic'"


@pytest.fixture
def ssev(ssev):
    ssev.sql("alter table dim_products add column is_deleted boolean")
    ssev.sql("alter table dim_products add column line text")
    ssev.sql("update dim_products set is_deleted = product_id = 1")
    ssev.sql(
        "update dim_products set line = if(product_id = 2, 'basic', 'pro') where product_id < 4"
    )
    return ssev


def translating(english, sql):
    return f"In English: {english}\n{fenced(sql)}"


@pytest.mark.parametrize("kind", ["analysis", "model"])
def test_what_the_question_asks_for_is_doubted_neither_now_nor_later(ssev, kind):
    ssev.llm.reply(EVERY_ROW)
    answer = ssev.ask("How many products, including deleted ones?", "--name=n", f"--as={kind}")
    assert (answer["confidence"], answer["warnings"], len(ssev.prompts)) == ("high", [], 3)
    assert ssev.json("show", "n")["confidence"] == "high"
    assert "deleted rows" not in json.dumps(ssev.json("check", "n"))


@pytest.mark.parametrize(
    ("question", "english", "sql"),
    [
        (
            "Wie viele Produkte gibt es, auch die entfernten?",
            "How many products are there, including the deleted ones?",
            EVERY_ROW,
        ),
        (
            "¿Cuántos productos hay, contando los dados de baja?",
            "How many products are there, counting the removed ones?",
            EVERY_ROW,
        ),
        (
            "Combien de produits ont une gamme connue, autre que basic ?",
            "How many products have a known line, other than basic?",
            f"{OTHER_PLANS} and not is_deleted",
        ),
        (
            "消去済みのものも含めて、商品はいくつありますか",
            "How many products are there, including deleted ones?",
            EVERY_ROW,
        ),
    ],
)
def test_a_translation_settles_a_doubt(ssev, question, english, sql):
    ssev.llm.reply(sql)
    assert ssev.ask(question, "--dry-run")["confidence"] == "medium"

    ssev.llm.reply(translating(english, sql))
    answer = ssev.ask(question, "--name=n")
    assert (answer["confidence"], answer["warnings"]) == ("high", [])
    assert answer["question"] == question
    assert ssev.json("show", "n")["confidence"] == "high"


@pytest.mark.parametrize(
    ("question", "english", "sql", "fault"),
    [
        (
            "Wie viele Produkte gibt es, gelöschte nicht mitgezählt?",
            "How many products are there, not counting deleted ones?",
            EVERY_ROW,
            "deleted rows",
        ),
        (
            "顧客ごとの注文数。注文のない顧客も含める",
            "Orders per customer, including customers with no orders",
            JOINED,
            "drops the rows of customers",
        ),
        (
            "Quel est le montant moyen des commandes ?",
            "What is the average order total?",
            "select sum(order_total) as total from orders",
            "average",
        ),
        (
            "¿Cuántos pedidos reembolsados hay?",
            "How many refunded orders are there?",
            "select count(*) as n from orders",
            "'refunded'",
        ),
    ],
)
def test_a_translation_shows_a_mistake(ssev, question, english, sql, fault):
    ssev.llm.reply(translating(english, sql))
    with ssev.api(models=["m"]) as api:
        answer = api.generate(question, dry_run=True)
    assert answer.confidence != "high" and fault in " ".join(answer.warnings)


def test_a_repair_cannot_reword_the_question(ssev):
    reworded = translating("How many products, including deleted ones?", EVERY_ROW)
    ssev.llm.reply(lambda request: reworded if is_repair(request) else EVERY_ROW)
    assert ssev.ask("Wie viele Produkte gibt es?", "--dry-run")["confidence"] == "medium"


def test_a_repair_is_held_to_the_first_translation(ssev):
    first = translating("How many products are there, not counting deleted ones?", EVERY_ROW)
    question = "Wie viele Produkte gibt es, gelöschte nicht mitgezählt?"
    ssev.llm.reply(lambda request: EVERY_ROW if is_repair(request) else first)
    assert ssev.ask(question, "--dry-run")["confidence"] == "medium"
    ssev.llm.reply(lambda request: LIVE_ROWS if is_repair(request) else first)
    assert ssev.ask(question, "--dry-run")["confidence"] == "high"


def test_an_english_question_is_read_as_typed(ssev):
    ssev.llm.reply(translating("How many products, including deleted ones?", EVERY_ROW))
    assert ssev.ask("How many products?", "--dry-run")["confidence"] == "medium"


def test_a_quoted_value_is_read_as_typed(ssev):
    ssev.sql("update dim_products set line = 'Sommer' where product_id = 3")
    sql = f"{LIVE_ROWS} and line = 'Sommer'"
    ssev.llm.reply(translating("How many products are in the line 'Summer'?", sql))
    answer = ssev.ask("Wie viele Produkte gehören zur Linie 'Sommer'?", "--dry-run")
    assert (answer["confidence"], answer["warnings"]) == ("high", [])


def test_a_scaffolded_model_is_held_to_the_translation_too(ssev):
    ssev.llm.reply(translating("How many products are there, including deleted ones?", EVERY_ROW))
    answer = ssev.json("scaffold", "Wie viele Produkte gibt es, auch die entfernten?", "--dry-run")
    assert "deleted rows" not in json.dumps(answer) and '"high"' in json.dumps(answer)
