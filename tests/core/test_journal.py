"""Each kill is a real SIGKILL, sent just before the writer's Nth call that touches a file."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.journal import FOLDER, is_interrupted, recover, write_together

BEFORE = {"m/a.sql": "old a", "m/b.yml": "old b"}
AFTER = {"m/a.sql": "new a", "new/c.sql": "new c", "m/b.yml": "new b"}
KILLER = f"""
import os, signal, sys
from pathlib import Path
from ssev_dbt.core.journal import recover, write_together

root, left, events, job = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3].split(), sys.argv[4]

def step(event, _):
    global left
    if event in events and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(step)
files = {{root / name: text for name, text in {AFTER}.items()}}
recover(root) if job == "recover" else write_together(root, files)
"""
EVERY_CALL = "open os.mkdir os.chmod os.rename os.remove os.rmdir"


def project(folder):
    (folder / "m").mkdir(parents=True)
    for name, text in BEFORE.items():
        (folder / name).write_text(text)
    return folder


def killed(root, calls, events="os.rename", job="write"):
    done = subprocess.run([sys.executable, "-c", KILLER, root, str(calls), events, job])
    assert done.returncode in (0, -signal.SIGKILL)
    return bool(done.returncode)


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text("latin-1") for path in files}


def write(root, files=AFTER):
    write_together(root, {root / name: text for name, text in files.items()})


def test_a_kill_at_any_step_leaves_all_or_none(tmp_path):
    outcomes = []
    for calls in itertools.count():
        root = project(tmp_path / str(calls))
        if not killed(root, calls, EVERY_CALL):
            break
        recover(root)
        outcomes.append([BEFORE, AFTER].index(contents(root)))
    assert outcomes == sorted(outcomes)
    assert outcomes.count(0) > 5 and outcomes.count(1) > 3


def test_a_kill_at_any_step_of_an_undo_is_recovered_from_too(tmp_path):
    for calls in itertools.count():
        killed(root := project(tmp_path / str(calls)), 2)
        (root / "m/b.yml").write_text("mine")
        was_killed = killed(root, calls, "os.chmod os.rename os.remove", "recover")
        recover(root)
        assert contents(root) == BEFORE | {"m/b.yml": "mine"}
        if not was_killed:
            break
    assert calls > 4


@pytest.mark.parametrize(
    ("edits", "rest"),
    [
        ({"m/a.sql": "mine"}, AFTER),
        ({"m/b.yml": "mine"}, BEFORE),
        ({"new/c.sql": "mine"}, BEFORE),
        ({"m/a.sql": "mine", "m/b.yml": "mine too"}, BEFORE),
        ({"m/a.sql": "old a"}, BEFORE),  # git checkout
    ],
)
def test_an_edit_made_since_is_kept(tmp_path, edits, rest):
    killed(project(tmp_path), 1)
    for name, text in edits.items():
        (tmp_path / name).write_text(text)
    assert "interrupted write" in recover(tmp_path)
    assert contents(tmp_path) == rest | edits


def test_staged_files_that_git_clean_removed_are_not_needed(tmp_path):
    killed(project(tmp_path), 2)
    for staged in tmp_path.rglob(".ssev-*.tmp"):
        staged.unlink()
    recover(tmp_path)
    assert contents(tmp_path) == BEFORE


@pytest.mark.parametrize("renames", [1, 2])
def test_a_journal_that_came_with_a_clone_is_not_obeyed(tmp_path, renames):
    killed(root := project(tmp_path / "theirs"), renames)
    clone = shutil.copytree(root, tmp_path / "clone")
    came = {name: text for name, text in contents(clone).items() if FOLDER not in name}
    assert "made elsewhere" in recover(clone)
    assert contents(clone) == came


def test_a_link_in_the_journals_place_is_not_followed(tmp_path):
    killed(other := project(tmp_path / "other"), 1)
    theirs, root = contents(other), project(tmp_path / "clone")
    (root / FOLDER).symlink_to(other / FOLDER)
    assert recover(root) == ""
    with pytest.raises(UsageError, match="is a link"):
        write(root)
    (root / FOLDER).unlink()
    (root / FOLDER).mkdir()
    (root / FOLDER / ".gitignore").symlink_to(other / "m/b.yml")
    os.mkfifo(root / FOLDER / "entries")
    assert recover(root) == ""
    assert (contents(other), contents(root), is_interrupted(root)) == (theirs, BEFORE, False)


def test_a_project_that_was_moved_still_recovers(tmp_path):
    killed(project(tmp_path / "here"), 1)
    recover(moved := (tmp_path / "here").rename(tmp_path / "there"))
    assert contents(moved) == AFTER


def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path):
    project(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(UsageError, match="Nothing was changed"):
            write(tmp_path, AFTER | {"big": "x" * 2_000_000})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == BEFORE


def test_an_interruption_between_files_is_rolled_back(tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(source, target):
        if target.name == "b.yml":
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(project(tmp_path))
    assert contents(tmp_path) == BEFORE
