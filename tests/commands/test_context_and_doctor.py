from datetime import date

from tests.support.command import is_repair
from tests.support.scripted_model import Raw


def test_context_is_exactly_what_generate_sends(ssev):
    question = "revenue in zurich"
    shown = ssev.json("context", question)
    printed = ssev("context", question).stdout
    assert ssev.prompts == []

    ssev.ask(question, "--dry-run", "--effort=thorough")
    sent = [request.body["messages"] for request in ssev.llm.requests]
    assert all(prompt["messages"] in sent for prompt in shown["prompts"])
    assert all(message["content"] in printed for message in shown["prompts"][0]["messages"])


def test_the_prompt_holds_schema_values_the_date_and_the_question_last(ssev):
    messages = ssev.json("context", "orders in zurich")["prompts"][0]["messages"]
    prompt = "\n".join(message["content"] for message in messages)
    for part in ("channel", "refunded", "Sample rows", "'Zürich'", date.today().isoformat()):
        assert part in prompt
    assert "@example.test" not in prompt
    assert "stg_orders" not in prompt
    assert prompt.endswith("Question: orders in zurich")


def test_offline_checks_and_repairs_against_the_manifest(ssev):
    (ssev.root / "shop.duckdb").unlink()
    right = "select count(order_id) as n from orders"
    ssev.llm.reply(lambda r: right if is_repair(r) else "select count(orders.zzz) from orders")
    answer = ssev.ask("How many orders?", "--offline")
    assert (answer["confidence"], answer["row_count"]) == ("unverified", None)
    assert "count(order_id)" in ssev.read(answer["files"][0])


def test_a_schema_file_needs_no_project(ssev, tmp_path):
    schema = tmp_path / "my schema.txt"
    schema.write_text("students(id, name)\n")
    names, other = "select name from students", "select id from students"
    replies = [other, ["select zzz from students", names], "SELECT s.name FROM students AS s"]
    args = ("--schema", schema, "--dialect=mysql", "--project-dir", tmp_path)
    answer = ssev.vote("student names", replies, *args)
    assert (answer["sql"], answer["confidence"], answer["files"]) == (names, "unverified", [])
    assert "MySQL" in ssev.prompts[0]
    assert "no file is written" in answer["hints"][0]


def test_among_2000_tables_the_first_prompt_holds_the_right_three(ssev):
    wide = [*(f"m{n} int" for n in range(279)), "carbon_offset int", "id int primary key"]
    tables = {f"ledger_{n}": "id int, posted_on date, memo text" for n in range(1997)}
    tables["suppliers"] = "id int primary key, country text"
    tables["xref"] = "a int references suppliers(id), b int references vessels(id)"
    tables["vessels"] = ", ".join(wide)
    text = "\n".join(f"create table {name} ({columns});" for name, columns in tables.items())
    ssev.llm.reply("select sum(carbon_offset) from vessels")
    args = ("--schema", ssev.write("schema.sql", text), "--effort=single")
    answer = ssev.ask("Total carbon offset by supplier country", *args)
    assert all(part in ssev.prompts[0] for part in ("suppliers (", "xref (", "carbon_offset"))
    assert len(ssev.prompts[0]) < 24_000
    assert "less relevant tables" in answer["hints"][0]


def test_an_offline_doctor_leaves_the_warehouse_alone(ssev):
    (ssev.root / "shop.duckdb").unlink()
    with ssev.api(offline=True, models=["m"]) as api:
        assert [each.part for each in api.doctor() if not each.ok] == []


def test_doctor_passes_a_sound_set_up(ssev):
    report = ssev.json("doctor")
    assert report["ok"]
    assert {"manifest", "warehouse", "model"} <= {each["part"] for each in report["checks"]}


def test_doctor_names_each_fault_and_its_next_step(ssev):
    (ssev.root / "shop.duckdb").unlink()
    ssev.llm.reply(Raw(status=401))
    failed = {c["part"]: c["hint"] for c in ssev.json("doctor", code=2)["checks"] if not c["ok"]}
    assert "dbt build" in failed["warehouse"]
    assert "OPENAI_API_KEY" in failed["model"]


def test_the_demo_builds_its_own_project_and_answers(ssev, tmp_path):
    before = ssev.files()
    ssev.llm.reply("select status, count(*) as n from orders group by 1")
    for _ in range(2):
        answer = ssev.json("demo", "--dir", tmp_path / "demo", env={"DBT_TARGET": "prod"})
    assert sorted(answer["rows"]) == ssev.sql(
        "select status, count(*) from orders group by 1 order by 1"
    )
    assert (tmp_path / "demo" / answer["files"][0]).is_file()
    assert ssev.files() == before


def test_a_small_model_is_shown_only_what_the_question_calls_for(ssev):
    plain = ssev("context", "orders in zurich", "--model=local").stdout
    assert "Sample rows" in plain
    assert "Value of the order, in euros.\n" in plain  # with no formula after it
    assert not any(part in plain for part in ("all values", "Today", "another database", "system"))
    assert "Today is" in ssev("context", "orders in the last 30 days", "--model=local").stdout
