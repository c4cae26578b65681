import duckdb
import pytest
import sqlglot
from sqlglot import exp

from ssev_dbt.checks.needed_ctes import needed_ctes

ROWS = "(values (1, 1, 5), (1, 2, 5), (2, 2, 6)) as t(x, y, z)"
WIDE = "select t.x as a, t.y as b, t.z as spare from t"
COUNT = "select count(*), sum(c.a) from c"


def cut(sql):
    probe = sqlglot.parse_one(sql, "duckdb")
    ctes = probe.args["with_"].pop().expressions
    probe.set("with_", exp.With(expressions=needed_ctes(probe, ctes)))
    return probe.sql("duckdb")


def rows(sql):
    with duckdb.connect() as database:
        database.execute(f"create table t as select * from {ROWS}")
        return sorted(database.execute(sql).fetchall(), key=repr)


@pytest.mark.parametrize(
    "sql",
    [
        f"with c as ({WIDE}) {COUNT}",
        f"with c as ({WIDE}) select count(*) from c",
        f"with spare as (select 1 as n), c as (select t.x as a from t) {COUNT}",
        f"with w as ({WIDE}), c as (select w.a as a, w.spare as spare from w) {COUNT}",
        f"with c as (select w.a as a, w.spare as spare from ({WIDE}) as w where w.b > 1) {COUNT}",
        f"with c as (select t.x as a, sum(t.z) as spare from t group by t.x) {COUNT}",
        f"with c as (select t.x as n, n + 1 as a, t.z as spare from t) {COUNT}",
        f"with c as ({WIDE} order by b desc, a limit 1) {COUNT}",
        f"with c as ({WIDE}), d as ({WIDE}) select count(*) from c join d using (b)",
    ],
)
def test_what_nothing_reads_is_left_out(sql):
    assert "spare" not in cut(sql)
    assert rows(cut(sql)) == rows(sql)


@pytest.mark.parametrize(
    "sql",
    [
        f"with c as (select distinct t.x as a, t.y as b from t) {COUNT}",
        f"with c as (select t.x as a, t.y as b from t group by all) {COUNT}",
        f"with c as (select t.y as b, t.x as a from t group by 1, 2) {COUNT}",
        f"with c as (select -t.z as b, t.x as a from t order by 1 limit 1) {COUNT}",
        f"with c as (select 1 as a, sum(t.y) as b from t) {COUNT}",
        f"with c as (select t.x as a, unnest([1, 2]) as b from t) {COUNT}",
        f"with c as ({WIDE} union {WIDE}) {COUNT}",
        f"with c(b, a) as (select t.x as p, t.z as q from t) {COUNT}",
        f"with c as ({WIDE}) select sum(d.q) from c as d(p, q)",
        f"with c as ({WIDE}) select * from c",
        f"with c as ({WIDE}) select max(columns('.*')) from c",
        f"with c as ({WIDE}) select count(distinct c) from c",
        f"with c as ({WIDE}) select sum(#3) from c",
        f"with c as ({WIDE}), d as ({WIDE}) select count(*) from c natural join d",
        f"with c as (select hash(w) as a from ({WIDE}) as w) {COUNT}",
    ],
)
def test_outputs_that_count_with_no_name_stay(sql):
    assert rows(cut(sql)) == rows(sql)
