"""Projects that are run with the dbt Cloud CLI, and models of other projects."""

import json

import pytest

from ssev_dbt.core.errors import SetupError
from ssev_dbt.project.manifest import read_catalog
from ssev_dbt.sql.guard import Guard
from tests.project.helpers import append, project_at


def test_another_project_s_model_is_written_with_its_project(shop, tmp_path):
    manifest = json.loads((shop / "target/manifest.json").read_bytes())
    # As dbt's ModelNode.from_args makes it: no file, no code.
    manifest["nodes"]["model.finance.ledger"] = {
        "unique_id": "model.finance.ledger",
        "resource_type": "model",
        "name": "ledger",
        "package_name": "finance",
        "access": "public",
        "original_file_path": "",
        "database": "prod",
        "schema": "finance",
        "alias": "ledger",
        "relation_name": '"prod"."finance"."ledger"',
    }
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    query = Guard(read_catalog(tmp_path / "manifest.json")).admit("select 1 from ledger, orders")
    assert query.dbt_sql == "select 1 from {{ ref('finance', 'ledger') }}, {{ ref('orders') }}"


def test_with_no_profile_the_error_names_both_ways_and_offline_works(shop_copy, tmp_path):
    append(shop_copy / "dbt_project.yml", '\ndbt-cloud:\n  project-id: "1"\n')
    project = project_at(shop_copy, profiles_dir=str(tmp_path))
    with pytest.raises(SetupError, match=r"Cloud CLI.*profile `shop`.*--offline"):
        project.catalog()
    assert "orders" in [table.name for table in project.catalog(offline=True).tables]
