"""A Llama of random weights that the real engine loads in a moment, and a hub that serves it."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

WINDOW = 512
WIDTH = 256  # the smallest that the quantisation takes
LETTERS = [chr(code) for code in range(32, 127)]
COMMIT = "0" * 40


def write_model(folder):
    vocabulary = {token: i for i, token in enumerate(["<unk>", "<s>", "</s>", *LETTERS])}
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "hidden_act": "silu",
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
        "num_key_value_heads": 4,
        "max_position_embeddings": WINDOW,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
        "tie_word_embeddings": False,
        "vocab_size": len(vocabulary),
    }
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": i, "content": token, "special": True, **flags}
            for i, token in enumerate(list(vocabulary)[:3])
        ],
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [], "unk_token": "<unk>"},
    }
    chat = {
        "bos_token": "<s>",
        "eos_token": "</s>",
        "chat_template": "{% for m in messages %}{{ m.content }}{% endfor %}",
    }
    folder.mkdir()
    for name, content in [("config", config), ("tokenizer", tokenizer), ("tokenizer_config", chat)]:
        (folder / f"{name}.json").write_text(json.dumps(content))
    (folder / "model.safetensors").write_bytes(_weights(len(vocabulary)))
    return folder


def _weights(words):
    random = np.random.default_rng(0)
    tensors = {
        "model.embed_tokens": random.normal(size=(words, WIDTH)),
        "lm_head": random.normal(size=(words, WIDTH)) / 20,
        "model.norm": np.ones(WIDTH),
        "model.layers.0.input_layernorm": np.ones(WIDTH),
        "model.layers.0.post_attention_layernorm": np.ones(WIDTH),
    }
    tensors["lm_head"][:4] = 0  # it never ends a reply by itself
    for part in [*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]:
        tensors[f"model.layers.0.{part}_proj"] = random.normal(size=(WIDTH, WIDTH)) / 10
    header, data = {}, b""
    for name, tensor in tensors.items():
        start, data = len(data), data + tensor.astype("<f4").tobytes()
        where = {"shape": tensor.shape, "data_offsets": [start, len(data)]}
        header[f"{name}.weight"] = {"dtype": "F32", **where}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data


class Hub(ThreadingHTTPServer):
    """Serves `folder` as the model `name` on loopback, and refuses every other."""

    def __init__(self, name, folder):
        super().__init__(("127.0.0.1", 0), _HubHandler)
        self.name, self.paths = name, []
        self.files = {file.name: file.read_bytes() for file in folder.iterdir()}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.paths.append(path)
        if "/resolve/" in path:
            body = hub.files[path.rpartition("/")[2]]
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": _hash(data)}
                for name, data in hub.files.items()
            ]
            body = json.dumps(tree).encode()
        else:
            siblings = [{"rfilename": name} for name in hub.files]
            body = json.dumps({"id": hub.name, "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200 if hub.name in path else 403)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", _hash(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def _hash(data):
    return hashlib.sha1(data).hexdigest()
