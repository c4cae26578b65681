"""The real runtime, tokenizer and hub client, on a three-word model and a hub on loopback."""

import hashlib
import json
import os
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from ssev_dbt.llm.embeddings import MODEL, REVISION, VOCABULARY, WEIGHTS, Embedder

SCRIPT = """
import json
from ssev_dbt.core.progress import Progress
from ssev_dbt.llm.embeddings import Embedder
notes = []
progress = Progress()
progress.note = notes.append
embedder = Embedder(progress)
embedder.embed(["cat"])
rows = embedder.embed(["cat", "cat dog", "\\ud800"])
print(json.dumps([None if rows is None else rows.tolist(), notes]))
"""


def message(*fields):
    """Protocol buffer bytes, from pairs of a field number and a small integer, text or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += bytes([number << 3, value])
        else:
            body = value.encode() if isinstance(value, str) else value
            size = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
            encoded += bytes([number << 3 | 2, *size]) + body
    return encoded


def tiny_model():
    """An ONNX graph that looks each token up in a table of three vectors."""

    def tensor(name, element):
        return message((1, name), (2, message((1, message((1, element))))))

    table = message((1, 3), (1, 2), (2, 1), (8, "table"), (9, struct.pack("<6f", 1, 1, 3, 0, 0, 4)))
    gather = message((1, "table"), (1, "input_ids"), (2, "out"), (4, "Gather"))
    inputs = [(11, tensor(name, 7)) for name in ("input_ids", "attention_mask", "token_type_ids")]
    graph = message((1, gather), (2, "tiny"), (5, table), *inputs, (12, tensor("out", 1)))
    return message((1, 8), (7, graph), (8, message((2, 13))))


TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "padding": {
        "strategy": {"Fixed": 8},
        "direction": "Right",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[UNK]",
    },
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {"[UNK]": 0, "cat": 1, "dog": 2},
    },
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path.partition(f"{REVISION}/")[2], b"")
        self.send_response(200 if body else 503)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests = []
    server.files = {WEIGHTS: tiny_model(), VOCABULARY: json.dumps(TOKENIZER).encode()}

    def embed(**switches):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HOME": str(tmp_path),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
        }
        command = [sys.executable, "-c", SCRIPT]
        done = subprocess.run(command, env=environment | switches, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    server.embed = embed
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_model_is_fetched_once_and_gives_unit_rows(hub):
    rows, notes = hub.embed()
    assert rows[:2] == [[1, 0], pytest.approx([0.6, 0.8])] and notes == []
    hub.requests.clear()
    assert hub.embed() == [rows, []]
    assert hub.requests == []


def test_a_failing_hub_is_asked_once_and_each_run_says_so_once(hub):
    hub.files.clear()
    for _ in range(2):
        rows, [note] = hub.embed()
        assert rows is None and "keywords alone" in note and "hf download" in note
    assert sum(REVISION in path for path in hub.requests) == 1


def test_offline_asks_nothing_and_is_not_remembered(hub):
    rows, [note] = hub.embed(HF_HUB_OFFLINE="1")
    assert rows is None and "HF_HUB_OFFLINE" in note and hub.requests == []
    assert hub.embed()[0]


def test_the_real_models_word_vectors_put_synonyms_together():
    if not all(try_to_load_from_cache(MODEL, f, revision=REVISION) for f in (WEIGHTS, VOCABULARY)):
        pytest.skip("the embedding model is not on disk")
    rows = Embedder().word_vectors(["physician", "buyer", "film", "doctor", "purchaser", "movie"])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert (rows[:3] @ rows[3:].T).argmax(axis=1).tolist() == [0, 1, 2]


def test_damaged_weights_fall_back_to_keywords(hub):
    hub.files[WEIGHTS] = b"not a model"
    rows, [note] = hub.embed()
    assert rows is None and "damaged" in note
