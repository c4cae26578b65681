"""Sentence embeddings from a small ONNX model, loaded on first use."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssev_dbt.core.cache import Cache
from ssev_dbt.core.errors import SetupError
from ssev_dbt.core.parallel import parallel_map
from ssev_dbt.core.progress import SILENT, Progress

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # cached vectors hold for these weights only
WEIGHTS, VOCABULARY = "onnx/model_quantized.onnx", "tokenizer.json"
# Where WEIGHTS holds the model's first layer, a byte for each token and dimension, at REVISION.
# The runtime has no call that gives it.
TOKEN_TABLE_OFFSET, TOKEN_TABLE_SHAPE, TOKEN_TABLE_ZERO = 288_599, (30_522, 384), 128
PROBE_SECONDS = 3
RETRY_HOURS = 6


class Embedder:
    def __init__(self, progress: Progress = SILENT) -> None:
        self._progress = progress
        self._lock = threading.Lock()
        self._tried = self._warming = False
        self._model: _OnnxModel | None = None

    def warm(self) -> None:
        """Start the model in the background: most of that work releases the GIL."""
        if not (self._warming or self._tried):
            self._warming = True
            # No daemon: Python may abort if it exits while a thread is inside the runtime.
            threading.Thread(target=self._load, name="ssev-embedder").start()

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """A unit vector for each text, as rows. None if the model is unavailable."""
        model = self._load()
        if model is None:
            return None
        import numpy as np

        # One text a run: the model quantises by batch, so neighbours would change a vector.
        return np.stack(parallel_map(model.vector, texts, os.cpu_count() or 1))

    def word_vectors(self, words: Sequence[str]) -> Vectors | None:
        """Each word's vector with no context. They are looked up, so they cost almost nothing."""
        model = self._load()
        return model.word_vectors(words) if model else None

    def _load(self) -> _OnnxModel | None:
        with self._lock:
            if not self._tried:
                try:
                    self._model = _OnnxModel(_model_folder(self._progress))
                except SetupError as error:
                    self._progress.note(f"Matching by keywords alone: {error}")
                self._tried = True
            return self._model


class _OnnxModel:
    def __init__(self, folder: Path) -> None:
        # ONNX Runtime reports to Microsoft unless this is set before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        self._weights = folder / WEIGHTS
        try:
            self._tokenizer, self._session = parallel_map(
                lambda load: load(folder), [_tokenizer, _session]
            )
        except ImportError as error:
            message = f"the embedding model can't run ({error})."
            raise SetupError(message, "Reinstall onnxruntime and tokenizers.") from error
        except Exception as error:  # both libraries raise bare Exceptions for a damaged file
            message = "the embedding model's files are damaged."
            raise SetupError(message, f"Delete {folder.parent.parent} to fetch them.") from error

    def vector(self, text: str) -> Vectors:
        import numpy as np

        ids = np.array([self._token_ids(text)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        unit: Vectors = mean / np.linalg.norm(mean)
        return unit

    def word_vectors(self, words: Sequence[str]) -> Vectors:
        import numpy as np

        table = np.memmap(self._weights, np.uint8, "r", TOKEN_TABLE_OFFSET, TOKEN_TABLE_SHAPE)
        rows = np.zeros((len(words), table.shape[1]), np.float32)
        for row, word in zip(rows, words, strict=True):
            ids = self._token_ids(word)[1:-1]  # without the marks of a text's start and end
            row += np.asarray(table)[ids].sum(axis=0, dtype=np.float32) - TOKEN_TABLE_ZERO * len(
                ids
            )
        return rows

    def _token_ids(self, text: str) -> list[int]:
        # The model reads 128 tokens at most. A lone surrogate would fail the tokenizer.
        encoding = self._tokenizer.encode(text[:2000].encode(errors="replace").decode())
        return list(encoding.ids[: sum(encoding.attention_mask)])


def _session(folder: Path) -> Any:
    # First: the runtime imports a part of numpy, which fails while another thread imports it all.
    import numpy  # noqa: F401
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts run side by side instead
    options.log_severity_level = 4
    path = str(folder / WEIGHTS)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / VOCABULARY))
    # tokenizers 1.0 added this step, and Python 3.10 can install only earlier versions.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _model_folder(progress: Progress) -> Path:
    # The hub's cache layout is documented, and its client takes 0.1 s to import.
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE, "models--" + MODEL.replace("/", "--"))
    folder = repository / "snapshots" / REVISION
    if not all((folder / name).exists() for name in (WEIGHTS, VOCABULARY)):
        if constants.HF_HUB_OFFLINE:
            raise SetupError(f"{MODEL} is not on disk.", "Unset HF_HUB_OFFLINE to fetch it.")
        _download(progress, constants.ENDPOINT)
    return folder


def _download(progress: Progress, endpoint: str) -> None:
    from platformdirs import user_cache_path

    failures = Cache(user_cache_path("dbt-ssev"))
    cause = failures.get("embedding-download", endpoint, str, max_age=RETRY_HOURS * 3600)
    if cause is None:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars("huggingface_hub.http_get")
        disable_progress_bars("huggingface_hub.xet_get")
        progress.stage("Fetching the embedding model (23 MB, once)")
        try:
            # A download retries for minutes. This asks once.
            url = hf_hub_url(MODEL, WEIGHTS, revision=REVISION)
            get_hf_file_metadata(url, timeout=PROBE_SECONDS)
            for name in (VOCABULARY, WEIGHTS):
                hf_hub_download(MODEL, name, revision=REVISION)
            return
        except Exception as error:  # the client's HTTP library differs by version
            cause = type(error).__name__  # its text may hold a proxy's password
            failures.put("embedding-download", endpoint, cause)
    raise SetupError(
        f"{MODEL} could not be fetched ({cause}).",
        f"It is tried again after {RETRY_HOURS} hours, or run: "
        f"hf download {MODEL} {WEIGHTS} {VOCABULARY} --revision {REVISION}",
    )
