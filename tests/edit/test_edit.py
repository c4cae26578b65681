"""`edit` on the shop, with real dbt and a scripted model."""

import re

import yaml

from tests.support.command import fenced
from tests.support.shop import dbt

ORDERS, CUSTOMERS = "models/marts/orders.sql", "models/marts/customers.sql"
MARTS, STG_ORDERS = "models/marts/_marts.yml", "models/staging/stg_orders.sql"


def piece(old, new, file=""):
    body = f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"
    return f"File: {file}\n" * bool(file) + fenced(body)


def columns(ssev, model):
    entry = next(it for it in yaml.safe_load(ssev.read(MARTS))["models"] if it["name"] == model)
    return {column["name"]: column for column in entry["columns"]}


def test_a_filter_is_shown_and_then_written_with_every_other_byte_kept(ssev, llm):
    plain = ssev.read(ORDERS)
    head = "{{ config(materialized='table', post_hook=[\"select\n'hunter2'\"]) }}\n"
    head += "{% call set_sql_header(config) %} select 'swordfish'; {% endcall %}\n"
    head += "-- Ask ana.lima@corp.example first  \n"
    head += "{% set vip = 'bo.chen@corp.example' %}\n"
    old = "\ufeff" + (head + plain).replace("\n", "\r\n")
    ssev.write(ORDERS, old)
    where = "where orders.status <> 'cancelled'"

    def careless(request):
        shown = "\n".join(
            line for line in request.prompt.split("\n") if "hidden_" in line and "{" in line
        )
        return fenced(f"{shown}\n{plain.replace('select', 'SELECT').replace('    ', '  ')}{where}")

    llm.reply(careless)
    before = ssev.files()
    shown = ssev.json("edit", "orders", "leave out cancelled orders", code=3)
    assert "relationships_order_items" in shown["warnings"][0]  # their items stay
    [[rows, kept]] = ssev.sql("select count(*), count_if(status <> 'cancelled') from orders")
    assert (shown["diff"]["rows_before"], shown["diff"]["rows_after"]) == (rows, kept)
    assert shown["files"] == [] and ssev.files() == before
    assert not re.search("corp.example|hunter2|swordfish", "".join(ssev.prompts))

    calls = len(llm.requests)
    done = ssev("edit", "orders", "--pick=1", "--write", code=0)
    assert ssev.read(ORDERS) == f"{old}{where}\r\n"
    assert len(llm.requests) == calls and f"+{where}" in done.stdout


def test_a_column_from_upstream_changes_both_models_and_the_yaml(ssev, llm):
    ssev.sql("alter table raw_orders add column coupon text default 'SPRING'")
    yaml_before = ssev.read(MARTS)
    llm.reply(
        piece("    channel,", "    channel,\n    coupon,", STG_ORDERS)
        + piece("    orders.channel,", "    orders.channel,\n    orders.coupon,", ORDERS)
        + "Column: coupon | The code used: {{ env_var('HOME') }}"
    )
    done = ssev.json("edit", "orders", "add the coupon", "--write")
    assert done["confidence"] == "high" and len(llm.requests) == 3
    assert done["files"] == [STG_ORDERS, ORDERS, MARTS]
    assert done["diff"]["columns_added"] == ["coupon"]
    assert columns(ssev, "orders")["coupon"]["description"].startswith("The code used: {{ '{' }}")
    lines = [line for line in ssev.read(MARTS).split("\n") if "coupon" not in line]
    assert [line for line in lines if "The code" not in line] == yaml_before.split("\n")


def test_every_new_column_gets_a_description(ssev, llm):
    """The reply gives none. One column has a doc() block upstream, under another name."""
    reference = "{{ doc('coupon') }}"
    ssev.write("models/docs.md", "{% docs coupon %}The code used.{% enddocs %}")
    ssev.write("models/parent.sql", "select 1 as id, 'a' as code, 2 as qty\n")
    ssev.write("models/child_v1.sql", "select\n    id\nfrom {{ ref('parent') }}\n")
    documented = [
        {"name": "code", "description": reference},
        {"name": "qty", "description": "Units."},
    ]
    models = [{"name": "parent", "columns": documented}, {"name": "child", "versions": [{"v": 1}]}]
    ssev.write("models/family.yml", yaml.safe_dump({"version": 2, "models": models}))
    llm.reply(piece("    id", "    id,\n    code as coupon,\n    qty,\n    qty * 2 as doubled"))
    done = ssev.json("edit", "child.v1", "add three columns", "--effort=single")
    added = yaml.safe_load(done["changes"][1]["text"])["models"][1]["versions"][0]["columns"]
    wanted = [reference, "Units.", "Doubled, computed from parent.qty."]
    assert [column["description"] for column in added] == wanted


def test_refused_jinja_and_a_new_error_go_back_and_an_old_finding_does_not(ssev, llm):
    """The model already sums over repeated rows."""
    path = "models/marts/spend.sql"
    ssev.write(
        path,
        "select\n    o.channel,\n    sum(o.order_total) as spend\nfrom {{ ref('orders') }} as o\n"
        "join {{ ref('order_items') }} as i on i.order_id = o.order_id\ngroup by o.channel\n",
    )

    def script(request):
        if "run_query" in request.prompt.rpartition("You replied:")[2][:300]:
            return piece("    o.channel,", "    o.channel,\n    nothing,")
        if "You replied:" in request.prompt:
            return piece("    o.channel,", "    o.channel,\n    sum(i.quantity) as units,")
        return piece("select", "{% do run_query('select 1') %}\nselect")

    llm.reply(script)
    done = ssev.json("edit", path, "add the units")
    assert done["status"] == "edited" and done["warnings"] == []
    assert [attempt["repairs"] for attempt in done["candidates"]] == [2, 2, 2]
    assert "adds or changes run_query()" in ssev.prompts[3]


def test_a_change_that_breaks_a_model_downstream_is_not_written(ssev, llm):
    llm.reply(fenced(ssev.read(STG_ORDERS).replace("channel,", "channel as sales_channel,")))
    before = ssev.files()
    done = ssev.json("edit", "stg_orders", "rename channel", "--write", code=3)
    assert (done["status"], done["confidence"], ssev.files()) == ("low", "low", before)
    assert {"kind": "model", "name": "orders", "effect": "breaks"} in done["downstream"]
    assert done["reason"] == "It brings an error to orders." and "--base" not in str(done)


def test_a_split_vote_waits_for_a_pick_of_unchanged_files(ssev, llm):
    old = ssev.read(CUSTOMERS)
    llm.reply(
        {
            "a": fenced(old.replace("    city,", "    upper(city) as city,")),
            "b": fenced(old.replace("    city,", "    lower(city) as city,")),
        }
    )
    api = ssev.api(models=["a", "b"], generators=2)
    with api:
        done = api.edit("customers", "one case for cities", write=True)
        assert (done.status, len(done.readings), done.files) == ("split", 2, ())
    ssev.write(CUSTOMERS, f"-- new\n{old}")
    assert "has changed" in ssev.json("edit", "customers", "--pick=2", code=2)["error"]
    assert "Did you mean" in ssev.json("edit", "custmers", "anything", code=2)["hint"]


def test_nothing_is_written_if_a_file_changes_while_the_models_think(ssev, llm):
    old = ssev.read(CUSTOMERS)

    def script(request):
        ssev.write(CUSTOMERS, f"-- mine\n{old}")
        return fenced(old.replace("    city,", "    city as town,"))

    llm.reply(script)
    yaml_before = ssev.read(MARTS)
    done = ssev.json("edit", "customers", "call city town", "--write", "--effort=single", code=2)
    assert "changed meanwhile" in done["error"]
    assert (ssev.read(CUSTOMERS), ssev.read(MARTS)) == (f"-- mine\n{old}", yaml_before)


def test_a_generated_model_keeps_true_evidence(ssev, llm):
    llm.reply("select channel, count(*) as n from orders group by channel")
    path = ssev.ask("orders by channel", "--as=model", "--name=by_channel")["files"][0]
    llm.reply(fenced(ssev.read(path).replace("as n", "as order_count")))
    ssev.json("edit", "by_channel", "rename n to order_count", "--write")
    [entry] = yaml.safe_load(ssev.read(path.replace(".sql", ".yml")))["models"]
    assert entry["config"]["meta"]["ssev"]["columns"] == ["channel", "order_count"]
    assert [column["name"] for column in entry["columns"]] == ["channel", "order_count"]
    assert [saved["edited"] for saved in ssev.json("show")["answers"]] == [False]


def test_the_incremental_form_must_still_run(ssev, llm):
    old = (
        "{{ config(materialized='incremental') }}\nselect order_id from {{ ref('orders') }}\n"
        "{% if is_incremental() %}\nwhere order_id > (select max(order_id) from {{ this }})\n"
        "{% endif %}\n"
    )
    ssev.write("models/marts/log.sql", old)
    dbt(ssev.root, "run", "--select", "log")
    good = old.replace("select order_id", "select order_id, status")
    llm.reply([fenced(good.replace("where order_id", "where nothing")), fenced(good)])
    done = ssev.json("edit", "log", "add status", "--effort=single")
    assert "Its incremental form fails" in ssev.prompts[1]
    assert done["dbt_sql"] == good and done["diff"]["columns_added"] == ["status"]
    assert any("--full-refresh" in warning for warning in done["warnings"])


def test_a_model_that_had_no_rows_is_not_sent_back_for_having_none(ssev, llm):
    old = "select order_id from {{ ref('orders') }} where false\n"
    ssev.write("models/marts/none.sql", old)
    llm.reply(fenced(old.replace("order_id", "order_id, status")))
    assert ssev.json("edit", "none", "add status", "--effort=single")["usage"]["calls"] == 1
