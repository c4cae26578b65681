import pytest

from tests.warehouse.helpers import warehouse_for


@pytest.fixture
def connect(tmp_path):
    """Makes warehouses whose project folder is `tmp_path`, and closes them afterwards."""
    made = []

    def make(target, folder=tmp_path, **settings):
        made.append(warehouse_for(target, folder, **settings))
        return made[-1]

    yield make
    for warehouse in made:
        warehouse.close()
