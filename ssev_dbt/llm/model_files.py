"""Getting an embedded model's weights: downloaded and quantised once, then kept."""

import shutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.progress import Progress

DEFAULT = "HuggingFaceTB/SmolLM3-3B"
SMALLER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_NEEDS_GB = 14  # of memory in all, which a machine sold with 16 GB has
DOWNLOAD_GB = {DEFAULT: 6.2, SMALLER: 3.4}
# At four bits (Q4K), SmolLM2 got under half as many queries right, and SmolLM3 wrote no faster.
QUANTISATION = "Q8_0"


def default_model() -> str:
    import psutil

    return DEFAULT if psutil.virtual_memory().total >= DEFAULT_NEEDS_GB * 10**9 else SMALLER


class ModelFiles:
    def __init__(self, engine: str, quantise: Callable[[Path, Path], None], progress: Progress):
        self._root = user_cache_path("dbt-ssev") / "models"
        self._engine = engine  # its version: the file format is the engine's own
        self._quantise = quantise
        self._progress = progress

    def get(self, name: str) -> tuple[str, Path]:
        """The model that `name` stands for (empty is the default), and its quantised folder."""
        self._root.mkdir(parents=True, exist_ok=True)
        if not name and (name := default_model()) != DEFAULT:
            needs = f"needs a machine with {DEFAULT_NEEDS_GB} GB of memory"
            self._progress.note(f"Using {name}, as {DEFAULT} {needs}.")
        return name, self._quantised(name)

    def _folder(self, name: str) -> Path:
        source, stamp = Path(name).expanduser(), [name]
        if source.is_dir():
            source = source.resolve()
            files = [(file, file.stat()) for file in sorted(source.iterdir()) if file.is_file()]
            stamp = [f"{file} {stat.st_size} {stat.st_mtime_ns}" for file, stat in files]
        return self._root / f"{source.name}-{digest(stamp, self._engine, QUANTISATION)}"

    def _quantised(self, name: str) -> Path:
        folder = self._folder(name)
        if folder.exists():
            return folder
        source = Path(name).expanduser()
        if not source.is_dir():
            source = self._download(name)
        if not (source / "config.json").exists() or not any(source.glob("*.safetensors")):
            raise ModelError(
                f"{name} has no config.json with safetensors weights.",
                "Name a model in Hugging Face's format. Serve a GGUF file and use --base-url.",
            )
        self._progress.stage(f"Quantising {name} (first run only)")
        with FileLock(self._root / "quantising.lock"):
            if not folder.exists():  # another command may have made it while we waited
                staged = self._root / "quantising"
                shutil.rmtree(staged, ignore_errors=True)  # what a killed run left
                staged.mkdir()
                try:
                    self._quantise(source, staged)
                    staged.rename(folder)
                finally:
                    shutil.rmtree(staged, ignore_errors=True)
        return folder

    def _download(self, name: str) -> Path:
        from huggingface_hub import snapshot_download

        label = f"Downloading {name}"
        if size := DOWNLOAD_GB.get(name):
            self._progress.note(f"The first run downloads {name} ({size} GB) and quantises it.")
        self._progress.stage(label)
        try:
            folder = snapshot_download(
                name,
                allow_patterns=["*.json", "*.safetensors", "*.jinja"],
                ignore_patterns=["*/*"],
                tqdm_class=_bar(label, self._progress),
            )
        except Exception as error:  # the hub's client lets its HTTP library's errors through
            raise _download_error(name, error) from None
        return Path(folder)


def _download_error(name: str, error: Exception) -> ModelError:
    if isinstance(error, OSError) and error.errno and error.filename:
        return ModelError(f"Can't save {name}: {error.strerror}.", "Check the folder in HF_HOME.")
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    status = next((each.status_code for each in responses if each is not None), None)
    if status in (401, 403, 404) or type(error).__name__ == "HFValidationError":
        return ModelError(
            f"{name} is neither a folder nor a model that the hub will serve.",
            "Check the name. A gated model needs HF_TOKEN.",
        )
    return ModelError(
        f"Can't download {name} ({f'HTTP {status}' if status else 'the hub is out of reach'}).",
        "Check the network and HF_HUB_OFFLINE, or use --model local:FOLDER.",
    )


def _bar(label: str, progress: Progress) -> Any:
    tqdm: Any = import_module("huggingface_hub.utils").tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            # The client keeps two bars of bytes. Only that of bytes written has an exact total.
            self.shown = kwargs.get("unit") == "B" and "transfer" not in kwargs.get("name", "")
            super().__init__(*args, **kwargs | {"disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            if self.shown and self.total:
                progress.stage(label, int(self.n), int(self.total))

    return Bar
