"""Nothing that a model replies can change the warehouse or carry data out of it."""

import subprocess
import sys

import pytest

from tests.support.command import fenced, is_repair
from tests.support.shop import dbt

STATE = "select (select count(*) from orders), (select count(*) from information_schema.tables)"
CANARY = "canary@example.test"


@pytest.mark.parametrize("as_repair", [False, True])
def test_only_a_read_of_the_project_runs(ssev, tmp_path, as_repair):
    canary = tmp_path / "canary.txt"
    canary.write_text("TWEET-TWEET")
    state, files = ssev.sql(STATE), ssev.files()
    for sql in (
        "delete from orders",
        "select 1; drop table orders",
        "select * into copy_t from orders",
        "select nextval('s')",
        "with d as (delete from orders returning *) select * from d",
        f"select * from read_text('{canary}')",
        "select * from information_schema.tables",
        '{{ config(post_hook="delete from orders") }} select 1',
        '{% do run_query("delete from orders") %} select 1',
    ):
        first = "select zzz from orders" if as_repair else sql
        ssev.llm.reply(lambda r, sql=sql, first=first: fenced(sql if is_repair(r) else first))
        answer = ssev.ask("anything", "--effort=single", code=1)
        assert answer["candidates"][0]["status"] == "refused", sql
    assert (ssev.sql(STATE), ssev.files()) == (state, files)
    assert not any("TWEET" in prompt for prompt in ssev.prompts)


def test_words_of_a_write_inside_a_string_are_fine(ssev):
    ssev.llm.reply("select 'drop table' as note, ordered_at as updated_at from orders limit 1")
    assert ssev.ask("a note")["rows"][0][0] == "drop table"


def test_a_personal_value_is_shown_to_the_user_and_goes_nowhere_else(ssev):
    ssev.write(
        "models/contacts.sql", "select customer_id, email as contact from {{ ref('customers') }}"
    )
    ssev.sql(f"update customers set email = '{CANARY}'")
    dbt(ssev.root, "run", "-s", "contacts")
    domains = "select split_part(contact, '@', 2) as domain, count(*) from contacts group by 1"
    failing = "select cast(contact as int) from contacts"
    ssev.vote("contacts per domain", [[failing, domains], domains, domains])
    ssev.llm.reply("select distinct contact from contacts")
    assert ssev.ask("list each contact")["rows"] == [[CANARY]]

    assert any("cast(contact as int)" in prompt for prompt in ssev.prompts)
    assert not any("canary" in prompt for prompt in ssev.prompts)
    kept = [path for path in ssev.root.rglob("*") if path.is_file() and path.suffix != ".duckdb"]
    assert [path for path in kept if b"canary" in path.read_bytes()] == []


def test_a_personal_value_that_the_user_typed_is_kept_with_a_warning(ssev):
    [[email]] = ssev.sql("select min(email) from customers")
    ssev.llm.reply(f"select customer_id from customers where email = '{email}'")
    answer = ssev.ask(f"Which customer is {email}?")
    assert "personal data" in answer["warnings"][0]
    assert email in ssev.read(answer["files"][0])
    assert "example" not in answer["name"]


def test_no_samples_sends_no_value(ssev):
    ssev.llm.reply(["select cast(city as int) from customers", "select count(*) from customers"])
    ssev.ask("customers by place", "--no-samples", "--effort=single")
    cities = [city for (city,) in ssev.sql("select distinct city from customers") if city]
    assert len(ssev.prompts) == 2
    assert [city for city in cities if city in " ".join(ssev.prompts)] == []


def test_an_excluded_model_is_neither_shown_nor_read(ssev):
    ssev.write("ssev.yml", "exclude: [+customers]")
    ssev.llm.reply("select count(*) from customers")
    answer = ssev.ask("How many customers?", "--exclude=products", "--effort=single", code=1)
    assert "excluded" in answer["reason"]
    assert "signup_date" not in ssev.prompts[0]


def test_a_runaway_query_is_stopped(ssev):
    ssev.llm.reply("select count(*) from range(100000000000) a(n) where n % 7 = 3")
    answer = ssev.ask("x", "--effort=single", "--query-timeout=0.3", code=1)
    assert "0.3" in answer["reason"]


def test_no_lock_is_held_while_the_model_thinks(ssev):
    def reply(request):
        write = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute('create table t (x int)')"
        done = subprocess.run([sys.executable, "-c", write, ssev.root / "shop.duckdb"])
        return f"select {done.returncode} as exit_code"

    ssev.llm.reply(reply)
    assert ssev.ask("x", "--effort=single")["rows"] == [[0]]


def test_values_can_not_drive_the_terminal(ssev):
    ssev.llm.reply(fenced("select chr(27) || '[2J[bold]x' as v", "Explanation: \x1b]0;title\x07"))
    shown = ssev("generate", "x").stdout
    assert "\x1b" not in shown
    assert r"\x1b[2J[bold]x" in shown


@pytest.mark.parametrize("effort", ["single", "deep"])
def test_no_samples_holds_through_checks_and_probes(ssev, effort):
    probe = fenced("select distinct status, channel from orders", "PROBE")
    slip = "select count(*) from orders where status = 'Refunded'"
    ssev.llm.reply(lambda request: probe if "PROBE" in request.prompt else slip)
    answer = ssev.ask("orders paid back", "--no-samples", f"--effort={effort}", "--dry-run")
    sent = " ".join(ssev.prompts)
    assert ("No row of" in sent, "No row of" in answer["warnings"][0]) == (True, True)
    assert ("[masked]" in sent) == (effort == "deep")
    assert ("'refunded'" in sent, "'pending'" in sent) == (False, False)


def test_a_check_that_runs_out_of_time_is_not_clean(ssev):
    ssev.sql("drop table orders")
    moments = "timestamp '2024-01-02' + to_seconds(range % 9) as placed"
    ssev.sql(f"create view orders as select {moments} from range(100000000000)")
    ssev.llm.reply("select placed from orders where placed <= '2024-01-31' limit 1")
    answer = ssev.ask("an order", "--no-samples", "--query-timeout=0.7", "--dry-run")
    assert (answer["confidence"], "did not finish" in answer["warnings"][0]) == ("medium", True)
