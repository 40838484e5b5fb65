"""A pretrained model's files: from a folder, or by name from the Hugging Face hub."""

import json
from contextlib import suppress
from pathlib import Path

from kaldi_accom.errors import InputError

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def model_folder(name: str, kinds: str, option: str) -> Path:
    """`kinds` are the model types that will do, with spaces between. `option` is how users name a folder."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(name, option)
    try:
        kind = json.loads((folder / "config.json").read_bytes())["model_type"]
    except (OSError, ValueError, KeyError, TypeError):
        kind = None
    if kind not in kinds.split() or not _has_weights(folder):
        raise InputError(
            f"{name} is not a model of type {' or '.join(kinds.split())}, with its config.json and "
            f"{_WEIGHTS[0]}. Give the name of one on the model hub, or the folder that holds its files."
        )
    return folder.resolve()


def _has_weights(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _WEIGHTS)


def _download(name: str, option: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    wanted = ["*.json", "*.txt", "model.safetensors", "model-*.safetensors"]
    try:
        with suppress(OSError):
            folder = Path(snapshot_download(name, allow_patterns=wanted, local_files_only=True))
            if _has_weights(folder):
                return folder
        folder = Path(snapshot_download(name, allow_patterns=wanted))
        if not _has_weights(folder):
            snapshot_download(name, allow_patterns=[_WEIGHTS[-1]])
    except HFValidationError as error:
        raise InputError(f"{name} is neither a folder nor a model's name on the hub. Correct it.") from error
    except Exception as error:  # the hub's client raises its HTTP library's errors as they come
        raise InputError(
            f"{name} is not a folder, and could not be downloaded ({type(error).__name__}). Check the name "
            f"and the network. Or, on any computer, download the .json and .txt files and {_WEIGHTS[0]} from "
            f"https://huggingface.co/{name}/tree/main, put them in a folder here, and give it with {option}."
        ) from error
    return folder
