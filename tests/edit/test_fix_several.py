from tests.support.command import fenced
from tests.support.shop import dbt


def test_several_files_are_repaired_each_on_its_own(ssev):
    ssev.write("analyses/a.sql", "select OrderId from {{ ref('orders') }}\n")
    ssev.write("analyses/b.sql", "select order_id from {{ ref('orders') }}\n")
    ssev("fix", "analyses/a.sql", "analyses/typo.sql", "--write", code=2)
    done = ssev.json("fix", "analyses/a.sql", "analyses/b.sql", "--write")
    assert [fix["status"] for fix in done["fixes"]] == ["fixed", "fine"]
    assert done["ok"] and done["files"] == ["analyses/a.sql"]


def test_the_failed_models_and_tests_of_the_last_run(ssev, llm):
    path = "models/marts/products.sql"
    good = ssev.read(path)
    ssev.write(path, f"{good}cross join (values (1), (2)) as twice (n)\n")
    ssev.write("models/marts/broken.sql", "select OrderId from {{ ref('orders') }}\n")
    dbt(ssev.root, "build", "--select", "products", "broken", check=False)
    still_twice = f"{good}cross join (values (1), (3)) as twice (n)\n"
    llm.reply(lambda it: fenced(good if "You replied" in it.prompt else still_twice))
    shown = ssev("fix", "--write", "--effort=single").stdout
    assert "unique_products_product_id" in shown and "still fails" in ssev.prompts[1]
    assert ssev.read(path) == good and "order_id" in ssev.read("models/marts/broken.sql")


def test_a_generated_file_that_we_fixed_is_not_marked_as_edited(ssev, llm):
    llm.reply("select channel, count(*) as n from orders group by channel")
    path = ssev.ask("orders by channel", "--name=by_channel")["files"][0]
    ssev("approve", "by_channel")
    ssev.sql("alter table orders rename channel to sales_channel")
    llm.reply("select sales_channel, count(*) as n from orders group by sales_channel")
    done = ssev.json("fix", path, "--write")
    assert done["files"] == [path, path.replace(".sql", ".yml")]
    [saved] = ssev.json("show")["answers"]
    assert (saved["edited"], saved["approved"], saved["confidence"]) == (False, "", "unverified")
    assert "- sales_channel" in ssev.read(done["files"][1])
