"""From raw sources to a built mart, and then to `check` naming each way that it is broken."""

from tests.support import breakage
from tests.support.command import fenced
from tests.support.shop import dbt

TAKINGS = """select o.channel, sum(p.amount_cents) as cents
from payments as p join raw__orders as o on o.id = p.order_id
where p.method = 'card' group by o.channel"""
MART, STAGING = "models/marts/card_takings.sql", "models/staging/stg_payments.sql"


def test_scaffold_then_build_then_break_it_five_ways(ssev):
    ssev.llm.reply(fenced(TAKINGS))
    made = ssev.json("scaffold", "card takings by channel", "--name=card_takings")
    assert {MART, STAGING} <= set(made["files"])
    dbt(ssev.root, "build", "--warn-error", "--select", "stg_payments+")
    assert ssev.json("check")["ok"]

    def cause(broken, path, kind):
        with broken:
            return breakage.cause_of(ssev.json("check", code=1), path, kind)

    renamed = breakage.renamed_column(ssev, "raw_payments", "amount_cents")
    assert "amount_cents" in cause(renamed, STAGING, "run")
    vanished = breakage.vanished_value(ssev, "raw_payments", "method", "card")
    assert "'card'" in cause(vanished, MART, "missing_value")
    assert "payment_id" in cause(breakage.duplicated_rows(ssev, "raw_payments"), STAGING, "grain")
    assert "times" in cause(breakage.duplicated_rows(ssev, "raw_orders"), MART, "fan_out")
    deleted = breakage.deleted_model(ssev, "models/staging/stg_orders.sql")
    assert "stg_orders" in cause(deleted, MART, "compile")
    assert ssev.json("check")["ok"]
