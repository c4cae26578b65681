"""The shop, with answers that dbt-ssev wrote into it."""

import pytest

from ssev_dbt import Ssev
from tests.support.command import Command
from tests.support.shop import build_once, dbt, private_copy

ANSWERS = {
    "open": "select count(*) as n from orders where status = 'pending'",
    "listing": "select * from products",
    "by_country": """select c.country, sum(o.order_total) as revenue
        from orders as o join customers as c on c.customer_id = o.customer_id group by 1""",
    # Each of these two had its finding when it was written.
    "fanned": """select sum(o.order_total) as total
        from orders as o join order_items as i on i.order_id = o.order_id""",
    "none": "select count(*) as n from orders where channel = 'pigeon {%}'",
    "one_person": "select count(*) as n from customers where email = 'kira.elm@example.test'",
}
QUESTION = 'Área 売上\n"VIP": {{ name }} {% endraw %} {# */'


@pytest.fixture(scope="session")
def answered_shop(shop, tmp_path_factory):
    def build(folder):
        private_copy(shop, folder)
        with Ssev(folder, profiles_dir=folder) as api:
            for name, sql in ANSWERS.items():
                answer = api.verify(QUESTION, [sql], write=True, name=name)
                assert answer.files or api.generate(QUESTION, pick=1).files
        dbt(folder, "docs", "generate")

    return build_once(tmp_path_factory, "answered_shop", build)


@pytest.fixture
def answered(answered_shop, tmp_path, llm):
    """Like `ssev`, with no model set. Its manifest and catalog.json know the answers."""
    command = Command(private_copy(answered_shop, tmp_path / "shop"), llm)
    command.env |= {"SSEV_MODEL": None, "OPENAI_BASE_URL": None}
    return command
