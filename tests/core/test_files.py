import resource
import signal
from pathlib import Path

import pytest

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_text, write_all


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path):
    (tmp_path / "a").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(UsageError, match="Nothing was changed"):
            write_all({tmp_path / "a": "new", tmp_path / "b": "x" * 2_000_000})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == {"a": b"old"}


def test_an_interruption_between_files_is_rolled_back(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    replace = Path.replace

    def interrupted(source, target):
        if target.name == "c":
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_all({tmp_path / name: "new" for name in "abc"})
    assert contents(tmp_path) == {"a": b"old"}


@pytest.mark.parametrize(
    ("data", "says"),
    [("é".encode("utf-16"), "UTF-8"), (b"x" * 20_000_001, "20 MB")],
    ids=["utf-16", "large"],
)
def test_an_unreadable_file_is_named(tmp_path, data, says):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(UsageError, match=says):
        read_text(tmp_path / "f")
