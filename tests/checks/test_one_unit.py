import pytest

from benchmarks.false_findings import Bench
from ssev_dbt.core.catalog import Catalog
from tests.support.lab import Lab, model

SUMS = "with i as (select * from bills) select sum(fee) as a, sum(tax) as b, sum(net) as c from i"


@pytest.mark.parametrize(("other", "findings", "queries"), [("EUR", 0, 1), ("GBP", 3, None)])
def test_one_scan_clears_every_amount_of_a_table_in_one_currency(
    tmp_path, other, findings, queries
):
    lab = Lab(tmp_path)
    lab.execute(
        f"create table bills as from (values ('EUR', 1, 2, 3), ('{other}', 4, 5, 6)) "
        "as t(currency, fee, tax, net)"
    )
    with lab.warehouse().session() as session:
        bench = Bench(session, Catalog("duckdb", (model("bills"),)))
        session.run(bench.guard.admit(SUMS))
        before = session.queries
        *_, found, _ = bench.check(SUMS, "")
        assert [finding.kind for finding in found] == ["mixed_units"] * findings
        assert queries in (None, session.queries - before)
    lab.close()
