import duckdb

from ssev_dbt.project.manifest import read_catalog
from ssev_dbt.sql.guard import Guard
from tests.support.shop import dbt


def test_dbt_compiles_every_kind_of_table_to_the_rows_that_we_ran(shop_copy):
    catalog = read_catalog(shop_copy / "target" / "manifest.json")
    assert any(table.relation is None for table in catalog.tables)
    counts = ", ".join(f"(select count({t.name}) from {t.name})" for t in catalog.tables)
    name = catalog.tables[0].name
    texts = {
        "plain": f"select '{{%}}', '{{{{ env_var(\"CANARY\") }}}}', {counts} -- {{# open",
        "own_cte": f"/* a */ with {name} as (select 1 as n) select (from {name}), {counts}",
        "with_word": f"select timestamp with time zone '2024-01-01' is null, {counts}",
        "ordinality": f"select n, {counts} from unnest([1]) with ordinality as u (x, n)",
    }
    queries = {key: Guard(catalog).admit(text) for key, text in texts.items()}
    (shop_copy / "analyses").mkdir(exist_ok=True)
    for key, query in queries.items():
        (shop_copy / "analyses" / f"{key}.sql").write_text(query.dbt_sql, encoding="utf-8")
    dbt(shop_copy, "compile", "--select", *queries)
    [path] = shop_copy.glob("*.duckdb")
    with duckdb.connect(path, config={"autoinstall_known_extensions": False}) as database:
        for key, query in queries.items():
            [compiled] = (shop_copy / "target" / "compiled").glob(f"*/analyses/{key}.sql")
            rows = database.execute(compiled.read_text(encoding="utf-8")).fetchall()
            assert rows == database.execute(query.sql).fetchall()
