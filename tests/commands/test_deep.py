"""`--effort deep`."""

import random
import re

import pytest

from tests.support.command import fenced
from tests.support.scripted_model import call_tool

QUESTION = "How many orders did our busiest customer place?"
BUSIEST = "select customer_id, count(*) from orders group by 1 order by 2 desc, 1 limit 1"


def role_of(request):
    found = re.search(r"You are the ([\w-]+)", request.prompt)
    return found[1] if found else "generator"


def learns_from_a_probe(request):
    """A model that can answer only once it has read the probe's row in its prompt."""
    seen = re.search(r"A probe of the real data:\n.*\n.*\n.*\n-- (\d+),", request.prompt)
    sql = fenced(f"select count(*) from orders where customer_id = {seen[1] if seen else -1}")
    return {
        "planner": "1. Find the busiest customer.\n2. Count their orders.",
        "retriever": "busiest customer",
        "schema": "orders",
        "action": sql if seen else "PROBE\n" + fenced(BUSIEST),
        "generator": sql,
    }.get(role_of(request), "OK")


def test_deep_gets_right_what_standard_gets_wrong(ssev):
    [[_, orders]] = ssev.sql(BUSIEST)
    ssev.llm.reply(learns_from_a_probe)
    assert ssev.ask(QUESTION, "--dry-run")["rows"] == [[0]]
    answer = ssev.ask(QUESTION, "--dry-run", "--effort=deep")
    assert (answer["rows"], answer["confidence"]) == ([[orders]], "high")
    assert answer["candidates"][0]["generator"] == "m/agent"


def test_verbose_shows_the_trace(ssev):
    ssev.llm.reply(learns_from_a_probe)
    trace = ssev("generate", QUESTION, "--effort=deep", "--verbose").stderr
    roles = ("planner", "retriever", "linker", "action", "critic", "validator")
    assert all(f"[{role}]" in trace for role in roles)


def test_a_critique_widens_the_tables_and_the_refiner_corrects(ssev):
    right = "select count(*) from products"
    replies = {"schema": "orders", "action": "select 1", "critic": "PROBLEM: it needs products"}
    replies |= {"self-refiner": right, "generator": right}
    ssev.llm.reply(lambda request: replies.get(role_of(request), "OK"))
    answer = ssev.ask("How many things do we sell?", "--effort=deep")
    tables = {role_of(r): re.findall(r"TABLE (\w+)", r.prompt) for r in ssev.llm.requests[::-1]}
    assert (tables["critic"], tables["self-refiner"]) == (["orders"], ["orders", "products"])
    assert answer["candidates"][0]["reading"] == 1


@pytest.mark.parametrize("reviewer", ["critic", "validator"])
@pytest.mark.parametrize(
    ("back_to", "again"),
    [
        ("plan", ["planner", "retriever", "schema", "action"]),
        ("retrieve", ["retriever", "schema", "action"]),
        ("link", ["schema", "action"]),
    ],
)
def test_a_review_sends_the_agent_back(ssev, reviewer, back_to, again):
    right, wrong = (f"select count(*) from {table}" for table in ("products", "orders"))
    objection = [f"PROBLEM: it counts sales\nBACK TO: {back_to}", "OK"]

    def reply(request):
        sql = right if "it counts sales" in request.prompt else wrong
        return {"action": sql, "generator": right, reviewer: objection}.get(role_of(request), "OK")

    ssev.llm.reply(reply)
    answer = ssev.ask("How many things do we sell?", "--effort=deep", "--dry-run")
    roles = list(map(role_of, ssev.llm.requests))
    assert roles[roles.index(reviewer) + 1 : -3] == [*again, "critic", "validator"]
    assert (answer["candidates"][0]["reading"], answer["confidence"]) == (1, "high")


def test_what_the_agent_sees_with_tools_reaches_the_generators(ssev):
    count = "select count(*) from orders"
    actions = [call_tool("run_query", sql=BUSIEST), count]
    ssev.llm.reply(lambda request: actions if role_of(request) == "action" else count)
    ssev.ask(QUESTION, "--effort=deep", "--dry-run")
    [[customer, orders]] = ssev.sql(BUSIEST)
    assert f"-- {customer}, {orders}" in ssev.prompts[-1]


def test_probes_pass_the_guard_and_are_masked(ssev):
    probes = ["PROBE\n" + fenced(sql) for sql in ("delete from orders", "from customers")]
    actions = [*probes, "select count(*) from customers"]
    ssev.llm.reply(lambda request: actions if role_of(request) == "action" else actions[-1])
    orders = ssev.sql("select count(*) from orders")
    ssev.ask("How many customers?", "--effort=deep")
    assert ssev.prompts[-1].count("A probe of the real data") == 2
    assert not any("@example.test" in prompt for prompt in ssev.prompts)
    assert ssev.sql("select count(*) from orders") == orders


def test_a_cap_gives_the_best_answer_so_far(ssev):
    ssev.write("ssev.yml", "deep_steps: 4")
    ssev.llm.reply(learns_from_a_probe)
    answer = ssev.ask(QUESTION, "--effort=deep")
    assert "cap of 4 steps" in answer["warnings"][0]
    assert (answer["rows"][0][0], answer["usage"]["calls"]) == (ssev.sql(BUSIEST)[0][1], 4 + 3)


def test_malformed_replies_never_crash_it(ssev):
    pieces = ["PROBE", "PROBLEM:", "1.", "```sql", "```", "select", "1", "orders", "{{", "\n", ""]
    chance = random.Random(0)
    ssev.llm.reply(lambda _: " ".join(chance.choices(pieces, k=chance.randrange(12))))
    with ssev.api(effort="deep") as api:
        answers = [api.generate(f"question {n}", dry_run=True) for n in range(15)]
    assert all(answer.sql or answer.reason for answer in answers)
