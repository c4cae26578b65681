"""`check` runs every check that needs no question, and the newer ones only warn."""

from ssev_dbt.checks.runner import Checker

ORDERS = "{{ ref('orders') }}"
UNSOLD = f"""select count(*) as n from {{{{ ref('customers') }}}}
where customer_id not in (select nullif(customer_id, -1) from {ORDERS})"""


def found(ssev, *args):
    [file] = ssev.json("check", *args)["files"]
    return file["status"], [(cause["kind"], cause["level"]) for cause in file["causes"]]


def test_a_new_finding_warns_with_its_figures_until_it_is_approved(ssev, monkeypatch):
    ssev.llm.reply(UNSOLD)
    [name] = {file.rpartition("/")[2][:-4] for file in ssev.ask("customers with no order")["files"]}
    assert found(ssev) == ("passed", [])
    with monkeypatch.context() as patch:
        patch.delattr(Checker, "run")  # a warm run only repeats the probes
        assert found(ssev) == ("passed", [])

    ssev.sql("delete from orders where customer_id = (select max(customer_id) from orders)")
    ssev.sql("update orders set customer_id = -1 where order_id = 1")
    [file] = ssev.json("check")["files"]
    [cause] = [cause for cause in file["causes"] if cause["kind"] == "not_in_nulls"]
    assert (file["status"], cause["level"]) == ("passed", "warning")
    assert "n is 0 as written" in cause["message"]
    ssev("approve", name)
    assert found(ssev) == ("passed", [])
