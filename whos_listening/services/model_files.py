"""Where an embedding model's files are, and fetching them. Only `download` uses the network."""

import re
from dataclasses import dataclass
from pathlib import Path

from whos_listening.errors import Refusal
from wl_sync import dependencies

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_PACKAGES = {
    "huggingface_hub": "huggingface-hub",
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "tokenizers": "tokenizers<1",
}
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)


class DownloadFailed(Refusal):
    exit_status = 3


@dataclass(frozen=True)
class Model:
    name: str
    folder: Path
    on_hub: bool

    @classmethod
    def named(cls, setting: str, downloads: Path) -> "Model":
        """`setting` is `owner/name` on the hub, a folder, or empty for the default."""
        name = setting.strip() or DEFAULT_MODEL
        if _HUB_NAME.fullmatch(name):
            return cls(name, downloads / name.replace("/", "--"), on_hub=True)
        folder = Path.home() / name[2:] if name.startswith(("~/", "~\\")) else Path(name)
        if not folder.is_absolute():
            raise Refusal(f"semantic_model must be a name such as {DEFAULT_MODEL}, or a folder's full path.")
        return cls(name, folder, on_hub=False)

    @property
    def tokenizer(self) -> Path:
        return self.folder / _TOKENIZER

    @property
    def pooling(self) -> Path:
        return self.folder / _POOLING

    @property
    def english_only(self) -> bool:
        return "all-minilm" in self.folder.name.lower()

    def weights(self) -> Path | None:
        """None until the model is complete."""
        present = (self.folder / name for name in _WEIGHTS if (self.folder / name).is_file())
        return next(present, None) if self.tokenizer.is_file() else None


def install_command() -> str | None:
    """What to run to get the packages that are missing, if any are."""
    missing = dependencies.missing(_PACKAGES)
    return dependencies.install_command(*missing) if missing else None


def download(model: Model, *, again: bool = False) -> None:
    """The hub client draws the progress bars, and moves each file into place only when it is whole."""
    from huggingface_hub import hf_hub_download

    failures: list[str] = []

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(model.name, file, local_dir=model.folder, force_download=again)
        except (
            Exception
        ) as error:  # its errors, and those of its HTTP library, differ from version to version
            failures.append(type(error).__name__)
            return False
        return True

    if not (fetch(_TOKENIZER) and any(fetch(file) for file in _WEIGHTS)):
        raise DownloadFailed(
            f"{model.name} could not be downloaded ({failures[0]}). Search by words still works. "
            f"Check the connection and the disk, and that the model has a {_TOKENIZER} and ONNX weights."
        )
    if model.name != DEFAULT_MODEL:
        fetch(_POOLING)  # most models have none
