import os
import stat

import pytest

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_text, write_file


def test_a_write_keeps_the_link_and_the_mode(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "a").chmod(0o600)
    (tmp_path / "link").symlink_to("a")
    write_file(tmp_path / "link", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a": "new",
        "link": "new",
    }
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("data", "says"),
    [("é".encode("utf-16"), "UTF-8"), (b"x" * 20_000_001, "20 MB")],
    ids=["utf-16", "large"],
)
def test_an_unreadable_file_is_named(tmp_path, data, says):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(UsageError, match=says):
        read_text(tmp_path / "f")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(os.devnull)])
def test_only_a_regular_file_is_opened(tmp_path, make):
    make(tmp_path / "f")
    with pytest.raises(UsageError, match="not a regular file"):
        read_text(tmp_path / "f")
