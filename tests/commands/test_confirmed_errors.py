"""An answer or a file with a confirmed error is never passed off as good."""

import pytest
import yaml

from tests.support import breakage
from tests.support.command import fenced, is_repair

TOTAL = "select sum(order_total) as revenue from orders"
FANNED = """select avg(o.order_total) as mean
from orders as o
join order_items as i on i.order_id = o.order_id"""
CORRECTED = """select avg(o.order_total) as mean
from orders as o
where exists (select 1 from order_items as i where i.order_id = o.order_id)"""
MISSPELT = "select count(*) as n from orders where status = 'Completed'"
BY_COUNTRY = """select c.country, sum(o.order_total) as revenue
from orders as o join customers as c on c.customer_id = o.customer_id group by 1"""


def evidence(ssev, name):
    [entry] = yaml.safe_load(ssev.read(f"analyses/{name}.yml"))["analyses"]
    return entry["config"]["meta"]["ssev"]


def with_refs(sql):
    for table in ("orders", "order_items", "customers"):
        sql = sql.replace(f" {table} as", f" {{{{ ref('{table}') }}}} as")
    return sql


@pytest.mark.parametrize(("sql", "fault"), [(FANNED, "times"), (MISSPELT, "'completed'")])
def test_it_is_low_and_only_a_pick_writes_it(ssev, sql, fault):
    ssev.llm.reply(sql)
    before = ssev.files()
    answer = ssev.ask("the figure", "--name=figure", code=3)
    assert (answer["status"], answer["confidence"], answer["files"]) == ("low", "low", [])
    assert fault in answer["warnings"][0] and ssev.files() == before

    calls = len(ssev.prompts)
    picked = ssev.json("generate", "--pick=1")
    assert (picked["status"], picked["confidence"], len(ssev.prompts)) == ("answered", "low", calls)
    assert evidence(ssev, "figure")["confidence"] == "low"


def test_the_report_names_the_fault_and_the_way_on(ssev):
    ssev.llm.reply(FANNED)
    shown = " ".join(ssev("generate", "the figure", "--effort=single", code=3).output.split())
    assert all(part in shown for part in ("confirmed an error", "repeats rows", "--pick 1"))


def test_both_figures_are_shown_and_never_stored(ssev):
    ssev.llm.reply(
        MISSPELT.replace(
            "status = 'Completed'",
            "status = 'completed' or status = 'refunded' and channel = 'web'",
        )
    )
    with ssev.api() as api:
        answer = api.generate("web orders that were completed or refunded", name="figure")
    [figures] = answer.figures.values()
    assert figures.startswith(f"n is {answer.rows[0][0]} as written, and ")
    assert "as written" not in ssev.read("analyses/figure.yml")
    assert figures in " ".join(ssev("show", "figure").output.split())


def test_an_error_that_a_repair_corrects_is_gone(ssev):
    ssev.llm.reply(lambda request: CORRECTED if is_repair(request) else FANNED)
    assert ssev.ask("the figure")["confidence"] == "high"


@pytest.mark.parametrize(
    ("question", "where"),
    [("orders by pigeon", "channel = 'pigeon'"), ("competed orders", "status = 'competed'")],
)
def test_a_value_that_may_be_meant_is_a_doubt_and_is_written(ssev, question, where):
    ssev.llm.reply(f"select count(*) as n from orders where {where}")
    answer = ssev.ask(question)
    assert (answer["confidence"], len(answer["files"])) == ("medium", 2)


def test_a_fan_out_through_a_broken_key_is_low(ssev):
    ssev.llm.reply(BY_COUNTRY)
    with breakage.duplicated_rows(ssev, "customers"):
        answer = ssev.ask("revenue by country", code=3)
        fix = ssev.json("fix", ssev.write("analyses/a.sql", with_refs(BY_COUNTRY)), code=1)
    assert (answer["confidence"], answer["files"]) == ("low", [])
    assert (fix["status"], "upstream" in fix["reason"]) == ("failed", True)


def test_scaffold_and_verify_hold_it_back_too(ssev):
    ssev.llm.reply(FANNED)
    before = ssev.files()
    scaffold = ssev.json("scaffold", "the figure", "--name=fct_figure", code=3)
    assert (scaffold["status"], scaffold["confidence"]) == ("low", "low")
    with ssev.api() as api:
        for copies in (1, 3):
            answer = api.verify("a figure", [FANNED] * copies, write=True)
            assert (answer.confidence, answer.exit_code) == ("low", 3)
    assert ssev.files() == before
    assert ssev.json("scaffold", "the figure", "--pick=1")["answer"]["name"] == "fct_figure"


def test_eval_scores_it(ssev):
    ssev.llm.reply(FANNED)
    cases = [{"question": "one", "sql": FANNED}, {"question": "two", "sql": CORRECTED}]
    report = ssev.json("eval", ssev.write("q.yml", yaml.safe_dump({"questions": cases})))
    scored = [(each["confidence"], each["correct"]) for each in report["questions"]]
    assert scored == [("low", True), ("low", False)]
    assert report["summary"]["by_confidence"]["low"]["questions"] == 2


def crash(*_):
    raise KeyError("unforeseen")


def test_a_check_of_values_that_crashes_rules_out_high(ssev, monkeypatch):
    monkeypatch.setattr("ssev_dbt.checks.missing_value.filters", crash)
    ssev.llm.reply(TOTAL)
    answer = ssev.ask("revenue")
    assert (answer["confidence"], "broke off" in answer["warnings"][0]) == ("medium", True)
    assert ssev.json("fix", ssev.root / answer["files"][0], code=1)["status"] == "doubtful"


def test_a_probe_that_the_warehouse_rejects_rules_out_high(ssev, monkeypatch):
    probe = "select cast(status as int), 1 from orders"
    monkeypatch.setattr("ssev_dbt.checks.fan_out.repetition_probe", lambda *_: probe)
    ssev.llm.reply(FANNED)
    answer = ssev.ask("the figure")
    assert (answer["confidence"], "did not finish" in answer["warnings"][0]) == ("medium", True)
    assert ssev.json("check")["files"][0]["status"] == "skipped"


@pytest.mark.parametrize("part", ["fan_out.measures", "missing_value.filters"])
def test_check_does_not_pass_a_file_on_which_it_crashed(ssev, monkeypatch, part):
    ssev.llm.reply(BY_COUNTRY.replace("group by", "where o.status = 'completed' group by"))
    ssev.ask("revenue by country")
    monkeypatch.setattr(f"ssev_dbt.checks.{part}", crash)
    [file] = ssev.json("check")["files"]
    assert (file["status"], "could not follow" in file["causes"][0]["message"]) == ("skipped", True)


COPIES = [
    [
        TOTAL,
        "SELECT SUM(o.order_total) takings\nFROM orders o -- all",
        TOTAL.replace(" as revenue", ""),
    ],
    [
        f"with {t} as (select status as {s}, count(*) as {n} from orders group by {s}) "
        f"select {t}.{s}, {n} from {t} where {n} > 0 order by {n} desc, {s}"
        for t, s, n in ("tsn", "abc", ("totals", "status", "orders"))
    ],
    [
        f"with {t}({n}) as (select count(*) from orders) select {n} from {t}"
        for t, n in ("tn", "ab", "xy")
    ],
    [
        f"select * from (select status as {s} from orders union select channel from orders) {t} "
        f"order by {s}"
        for t, s in ("ts", "ab", "xy")
    ],
    [
        f"select status as {s} from orders union select channel as {t} from orders order by {s}"
        for t, s in ("ts", "ab", "xy")
    ],
    [
        f"select status, count(*) as {n} from orders {o} group by 1 having {n} > 1 and exists "
        f"(select 1 from orders {p} where {p}.status = {o}.status) order by {n}"
        for n, o, p in ("nop", "abc", "xyz")
    ],
    [f"select {n} from (select count(*) from orders) as {t}({n})" for t, n in ("tn", "ab", "xy")],
    [
        f"with recursive {t}({n}) as (select 1 union all select {n} + 1 from {t} where {n} < 3) "
        f"select sum({n}) over {w} from {t} window {w} as (order by {n})"
        for t, n, w in ("tnw", "abc", "xyz")
    ],
    [
        f"{TOTAL} where order_id > 1 and order_total > 2",
        f"{TOTAL} where (order_id > 1) and (order_total > 2);",
        "(select sum(order_total) from {{ ref('orders') }} where (order_id>1 and order_total>2))",
    ],
]


@pytest.mark.parametrize("copies", COPIES)
def test_copies_that_differ_in_aliases_or_layout_count_once(ssev, copies):
    with ssev.api() as api:
        answer = api.verify("a figure", copies)
    assert [each.status for each in answer.candidates] == ["ran"] * 3
    assert (answer.confidence, answer.readings[0].generators) == ("unverified", ("candidate 1",))


def test_copies_do_not_outvote_another_query(ssev):
    with ssev.api() as api:
        assert api.verify("a figure", [*COPIES[0], f"{TOTAL} where order_id > 9"]).status == "split"


def test_fix_repairs_a_fan_out(ssev):
    path = ssev.write("analyses/a.sql", with_refs(FANNED))
    ssev.llm.reply(fenced(CORRECTED))
    fix = ssev.json("fix", path, "--write")
    assert (fix["status"], "repeats rows" in fix["error"]) == ("fixed", True)
    assert "exists" in ssev.read("analyses/a.sql")
    assert ssev.json("fix", path)["status"] == "fine"


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (FANNED, FANNED),
        (FANNED, CORRECTED.replace("as mean", "as other")),
        (FANNED, "NOT IN PROJECT: no idea"),
        (FANNED.replace("order_total", "nope"), FANNED),
        (FANNED.replace("order_total", "OrderTotal"), FANNED),
    ],
)
def test_fix_fails_where_the_error_is_not_repaired(ssev, text, reply):
    path = ssev.write("analyses/a.sql", with_refs(text))
    ssev.llm.reply(reply)
    fix = ssev.json("fix", path, "--write", code=1)
    assert (fix["status"], fix["files"], bool(fix["reason"])) == ("failed", [], True)
    assert ssev.read("analyses/a.sql") == with_refs(text)


def test_fix_leaves_a_doubt_alone_but_does_not_call_it_fine(ssev):
    path = ssev.write("q.sql", "select count(*) from orders where channel = 'pigeon'")
    shown = ssev("fix", path, code=1).stdout
    assert ("pigeon" in shown, "Fine" in shown, ssev.prompts) == (True, False, [])


@pytest.mark.parametrize("release", ["0.1.0", "this"])
def test_check_fails_an_answer_that_has_lost_all_its_rows(ssev, release):
    per_customer = "select customer_id, count(*) as n from orders {} group by 1"
    for name, where in (("some", ""), ("none", "where order_id < 0")):
        ssev.llm.reply(per_customer.format(where))
        ssev.ask("orders per customer", f"--name={name}")
        if release == "0.1.0":
            lines = ssev.read(f"analyses/{name}.yml").splitlines(keepends=True)
            ssev.write(f"analyses/{name}.yml", "".join(x for x in lines if "had_rows" not in x))
    ssev.sql("delete from orders where order_id > 3")
    ssev("check")
    ssev.sql("delete from orders")
    files = ssev.json("check", code=1)["files"]
    assert [[cause["kind"] for cause in file["causes"]] for file in files] == [[], ["no_rows"]]
    ssev("approve", "some")
    ssev("check")
