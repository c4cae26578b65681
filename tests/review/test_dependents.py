import pytest

from ssev_dbt.core.catalog import Catalog, Metric
from ssev_dbt.project.artifacts import DependsOn, Node
from ssev_dbt.project.compiled_project import CompiledProject, GraphNode
from ssev_dbt.review.comparison import dependents
from ssev_dbt.review.report import DataDiff, ModelReview

ORDERS, ANSWER = "model.shop.orders", "analysis.shop.by_month"
PROJECT = CompiledProject(
    Catalog(
        "duckdb",
        (),
        metrics=(
            Metric("revenue", "sum(amount)", tables=(ORDERS,)),
            Metric("buyers", "count(distinct customer_id)", tables=(ORDERS,)),
        ),
    ),
    {ANSWER: Node(meta={"ssev": {}})},
    {ORDERS: GraphNode("orders"), ANSWER: GraphNode("by_month", DependsOn([ORDERS]))},
    set(),
    {},
    {},
    {},
    {},
)


def effects(**diff):
    done = {
        ORDERS: ModelReview("orders", "", "reviewed", diff=DataDiff(True, 9, 9, **diff)),
        ANSWER: ModelReview("by_month", "", "reviewed", diff=DataDiff(True, 2, 3)),
    }
    return {(it.kind, it.name): it.effect for it in dependents(PROJECT, ORDERS, done)}


@pytest.mark.parametrize(
    ("diff", "metrics"),
    [
        ({"columns_changed": {"AMOUNT": 2}}, {"revenue": "moves"}),
        ({"columns_removed": ("amount",)}, {"revenue": "breaks"}),
        ({"rows_removed": 1}, {"revenue": "moves", "buyers": "moves"}),
        ({"columns_added": ("note",)}, {}),
    ],
)
def test_a_metric_moves_with_its_own_columns_or_with_the_rows(diff, metrics):
    expected = {("metric", name): effect for name, effect in metrics.items()}
    assert effects(**diff) == {("saved_answer", "by_month"): "moves", **expected}
