import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm.engine import finished_reply, is_looping
from ssev_dbt.llm.model_files import DEFAULT, DOWNLOAD_GB, SMALLER, ModelFiles, default_model
from ssev_dbt.llm.models import Models
from tests.llm.tiny_model import WINDOW, Hub, write_model

needs_engine = pytest.mark.skipif(not find_spec("mistralrs"), reason="needs the local extra")


class Heard(Progress):
    def __init__(self):
        self.stages, self.notes = [], []

    def stage(self, label, done=None, total=None):
        self.stages.append((label.split()[0], done, total))

    def note(self, message):
        self.notes.append(message)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    return write_model(tmp_path / "tiny model")


def say(text):
    return [{"role": "user", "content": text}]


@needs_engine
def test_a_folder_serves_threads_quietly(folder, capfd):
    spec = ModelSpec(f"local:{folder}", max_tokens=5)
    with closing(Models(Settings())) as models:
        with ThreadPoolExecutor(5) as pool:
            replies = list(pool.map(lambda n: models.get(spec).complete(say("x" * n)), range(1, 6)))
        assert [reply.prompt_tokens for reply in replies] == [1, 2, 3, 4, 5]
        assert {(r.text, r.cut_off, r.completion_tokens) for r in replies} == {("", True, 5)}
        with pytest.raises(ModelError, match=f"takes {WINDOW} .* context_tokens"):
            models.get(spec).complete(say("x" * WINDOW))
        assert models.get(spec).complete(say("xy")).prompt_tokens == 2
    assert capfd.readouterr() == ("", "")


@needs_engine
def test_the_first_start_names_its_download_and_the_next_needs_no_hub(folder, monkeypatch):
    name = default_model()
    with Hub(name, folder) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        first, second = Heard(), Heard()
        for heard in (first, second):
            hub.paths.clear()
            with closing(Models(Settings(), heard)) as models:
                assert name in models.get(ModelSpec("local")).check()
        assert (second.stages, hub.paths) == ([("Loading", None, None)], [])
        with closing(Models(Settings())) as models, pytest.raises(ModelError, match="HF_TOKEN"):
            models.get(ModelSpec("local:refused/model")).check()
    assert any(label == "Downloading" and total for label, _, total in first.stages)
    assert f"downloads {name} ({DOWNLOAD_GB[name]} GB)" in first.notes[-1]
    assert second.notes == first.notes[:-1]


@needs_engine
@pytest.mark.parametrize(("gibibytes", "expected"), [(7.6, SMALLER), (15.3, DEFAULT)])
def test_the_default_fits_the_machines_memory(folder, monkeypatch, gibibytes, expected):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=gibibytes * 2**30))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: folder)
    heard = Heard()
    files = ModelFiles("1", lambda *_: None, heard)
    assert files.get("")[0] == expected
    assert any("GB of memory" in note for note in heard.notes) == (expected == SMALLER)
    assert files.get(DEFAULT)[0] == DEFAULT


@needs_engine
def test_a_thinking_model_is_told_not_to_think(folder):
    chat = json.loads((path := folder / "tokenizer_config.json").read_text())
    thinks = "enable_thinking is not defined or enable_thinking"
    chat["chat_template"] += f"{{% if {thinks} %}}{{{{ raise_exception('thinks') }}}}{{% endif %}}"
    path.write_text(json.dumps(chat))
    with closing(Models(Settings())) as models:
        reply = models.get(ModelSpec(f"local:{folder}", max_tokens=2)).complete(say("x"))
    assert reply.completion_tokens == 2


@needs_engine
def test_bad_models_are_explained_and_leave_nothing(folder, tmp_path):
    (folder / "model.safetensors").write_bytes(b"broken")
    cases = {"/no/such": "neither a folder", "a/b": "download", tmp_path: "safetensors"}
    with closing(Models(Settings())) as models:
        for name, said in {**cases, folder: "failed"}.items():
            with pytest.raises(ModelError, match=said):
                models.get(ModelSpec(f"local:{name}")).check()
    assert not list(tmp_path.glob("cache/**/models/*/"))


@needs_engine
def test_an_engine_that_dies_is_reported_and_started_again(folder):
    spec = ModelSpec(f"local:{folder}")
    with closing(Models(Settings())) as models:
        models.get(spec).check()
        models.get(spec)._worker._process.kill()
        with pytest.raises(ModelError, match="stopped"):
            models.get(spec).check()
        assert str(folder) in models.get(spec).check()


@needs_engine
def test_exit_ends_the_engine_in_mid_reply(folder):
    program = """
import sys, threading
from ssev_dbt.llm.models import Models, ModelSpec, Settings
models, spec = Models(Settings()), ModelSpec("local:" + sys.argv[1])
models.get(spec).check()
print(models.get(spec)._worker._process.pid)
ask = ([{"role": "user", "content": "x"}],)
threading.Thread(target=models.get(spec).complete, args=ask, daemon=True).start()
"""
    done = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, timeout=60)
    assert done.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.getpgid(int(done.stdout))


def test_a_missing_engine_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralrs", None)
    with pytest.raises(ModelError, match=r"dbt-ssev\[local\]"):
        Models(Settings()).get(ModelSpec("local")).complete(say("x"))


def test_a_reply_ends_soon_after_its_sql():
    answer = "```sql\nselect 1\n```\nAssumption: one."
    assert finished_reply(answer) is None
    assert finished_reply(f"{answer}\nAmb") is None
    assert finished_reply(f"{answer}\nThis") == answer
    assert (finished_reply("SELECT 'a;"), finished_reply("SELECT 'a;';\nIt")) == (
        None,
        "SELECT 'a;';",
    )
    assert finished_reply(f"```sql\nselect {'a, ' * 500}") is None
    assert finished_reply(f"```\nplan\n```\n{'and so on ' * 50}") is None


def test_a_loop_is_told_from_a_long_query():
    assert is_looping("select " + "orders.id, " * 100)
    assert not is_looping("select " + "".join(f"sum(month = {n}) as m{n}, " for n in range(99)))
