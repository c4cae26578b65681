import pytest
import yaml

from tests.support.scripted_model import Raw

KNOWN = {
    "How many orders?": "select count(*) from orders",
    "How many customers?": "select count(*) from customers",
    "product ids, sorted": "select product_id from products order by product_id desc",
}
GIVEN = KNOWN | {"product ids, sorted": "select product_id from products order by product_id"}


def asked(request):
    return request.prompt.rpartition("Question: ")[2]


@pytest.fixture
def questions(ssev):
    items = [{"question": question, "sql": sql} for question, sql in KNOWN.items()]
    text = yaml.safe_dump({"Questions": items})
    return ssev.write("my questions.yml", "\ufeff" + text.replace("\n", "\r\n"))


def test_an_approved_answer_teaches_and_is_withheld_from_its_own_eval(ssev):
    right = "select count(*) as marker_n from orders where status = 'pending'"
    ssev.vote("How many pending orders?", [right, "select 1", right, right, right], "--name=open")
    standings = {each["generator"]: each for each in ssev.json("approve", "open")["generators"]}
    assert (standings["m1/direct"]["weight"], standings["m2/stepwise"]["weight"]) == (1, 0.5)
    assert (standings["m1/direct"]["right"], standings["m2/stepwise"]["wrong"]) == (1, 1)
    assert "marker_n" in ssev("context", "How many cancelled orders?").stdout

    ssev.llm.reply(right).requests.clear()
    assert ssev.json("eval")["summary"]["accuracy"] == 1
    assert not any("marker_n" in prompt for prompt in ssev.prompts)


def test_approve_renews_a_hand_edit_and_drops_the_votes(ssev):
    ssev.llm.reply("```sql\nselect count(*) as n from orders\n```\nExplanation: Counts them.")
    assert ssev.ask("How many orders?", "--name=n")["explanation"] == "Counts them."
    ssev.write("analyses/n.sql", "select count(*) as total from {{ ref('orders') }}\n")
    assert ssev.json("approve", "n")["renewed"]
    assert ssev.json("show", "n")["explanation"] == ""
    evidence = yaml.safe_load(ssev.read("analyses/n.yml"))["analyses"][0]["config"]["meta"]["ssev"]
    assert (evidence["columns"], "votes" in evidence) == (["total"], False)

    ssev.write("analyses/n.sql", "select zzz from {{ ref('orders') }}\n")
    assert "does not run" in ssev("approve", "n", code=1).stderr


def test_eval_scores_each_question_and_writes_nothing(ssev, questions):
    before = ssev.files()
    ssev.llm.reply(lambda request: GIVEN[asked(request)])
    report = ssev.json("eval", questions)
    assert [each["correct"] for each in report["questions"]] == [True, True, False]
    assert "another order" in report["questions"][2]["reason"]
    summary = report["summary"]
    assert summary["interval"] == pytest.approx([0.2077, 0.9385], abs=1e-3)
    assert (summary["by_confidence"]["high"]["correct"], summary["calls"]) == (2, 9)
    assert ssev.files() == before


def test_a_miss_by_rounding_alone_says_so(ssev):
    ssev.llm.reply("select avg(order_total) from orders")
    file = ssev.write("q.csv", 'question,sql\nmean,"select round(avg(order_total), 1) from orders"')
    [question] = ssev.json("eval", file)["questions"]
    assert not question["correct"] and "rounded otherwise" in question["reason"]


def test_min_accuracy_gates(ssev, questions):
    ssev.llm.reply(lambda request: GIVEN[asked(request)])
    assert "66.7% (2 of 3)" in ssev("eval", questions, "--min-accuracy=0.6").stdout
    assert "below" in ssev("eval", questions, "--min-accuracy=70", code=1).stderr


def test_efforts_and_models_stand_side_by_side(ssev, questions):
    ssev.llm.reply({"a": lambda r: KNOWN[asked(r)], "b": lambda r: GIVEN[asked(r)]})
    args = ("--model=a", "--model=b", "--each-model", "--effort=single", "--effort=standard")
    report = ssev.json("eval", questions, *args)
    runs = {run["label"]: run["summary"] for run in (report, *report["compared"])}
    assert {label: (run["correct"], run["calls"]) for label, run in runs.items()} == {
        "single a": (3, 3),
        "single b": (2, 3),
        "standard a": (3, 9),
        "standard b": (2, 9),
    }


def test_eval_resumes_and_then_forgets(ssev, questions):
    args = ("eval", questions, "--workers=1", "--effort=single")
    ssev.llm.reply(lambda r: Raw(status=401) if "product" in asked(r) else KNOWN[asked(r)])
    assert "question 3 of 3" in ssev(*args, code=2).stderr
    ssev.llm.reply(lambda request: KNOWN[asked(request)]).requests.clear()
    summary = ssev.json(*args)["summary"]
    assert (summary["correct"], summary["resumed"], len(ssev.prompts)) == (3, 2, 1)
    assert ssev.json(*args)["summary"]["resumed"] == 0


def test_a_question_is_decided_before_its_answer_moves_the_weights(ssev):
    items = [{"question": f"number {n}", "sql": "select 2"} for n in ("a", "b")]
    file = ssev.write("q.yml", yaml.safe_dump({"questions": items}))
    ssev.write("ssev.yml", "generators: 2")
    ssev.llm.reply({"a": "select 1", "b": "select 2"})
    report = ssev.json("eval", file, "--model=a", "--model=b")
    outcomes = [(each["confidence"], each["correct"]) for each in report["questions"]]
    assert outcomes == [("split", False), ("medium", True)]


@pytest.mark.parametrize(
    ("text", "says"),
    [("", "no questions"), ("questions: [{question: x}]", "Item 1"), ("questions: [", "line")],
)
def test_a_bad_file_is_named(ssev, text, says):
    assert says in ssev("eval", ssev.write("q.yml", text), code=2).stderr


@pytest.mark.parametrize("from_file", [False, True])
def test_a_model_is_withheld_from_the_eval_of_its_own_question(ssev, from_file):
    question = "How many orders by status?"
    sql = "select status, count(*) as marker_n from orders group by 1"
    ssev.llm.reply(sql)
    ssev.ask(question, "--as=model", "--name=by_status")
    ssev.json("approve", "by_status")
    ssev.sql(f"create table by_status as {sql}")
    assert "by_status" in ssev("context", question).stdout.split("Example")[0]

    file = ssev.write("q.yml", yaml.safe_dump({"questions": [{"question": question, "sql": sql}]}))
    ssev.llm.requests.clear()
    assert ssev.json("eval", *[file] * from_file)["summary"]["correct"] == 1
    assert not any("marker_n" in prompt for prompt in ssev.prompts)


def test_approving_an_edit_offline_records_its_columns(ssev):
    ssev.llm.reply("select count(*) as n from orders where status = 'pending'")
    ssev.ask("How many orders?", "--name=n")
    ssev.write("analyses/n.sql", "select count(*) as total from {{ ref('orders') }}\n")
    ssev.json("approve", "n", "--offline")
    assert ssev.json("check")["counts"]["passed"] == 1
