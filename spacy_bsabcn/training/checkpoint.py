"""A run's trainable weights, optimizer state and position, in one safetensors file."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from spacy.language import Language
from torch import Tensor

from ..encoder.shim import TorchShim
from ..errors import FORMAT_VERSION, UserError, check_format
from ..files import staged
from .optimizer import AdamW

_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


@dataclass
class Position:
    steps: int = 0
    passages: int = 0
    characters: int = 0
    seconds: float = 0.0


def save_checkpoint(path: Path, nlp: Language, optimizer: AdamW, position: Position) -> None:
    tensors = {}
    for name, shim, weight in _trainable_weights(nlp):
        if not weight.isfinite().all():
            raise UserError("Training diverged. Lower the learning rates in [training.optimizer].")
        tensors[name] = weight.detach()
        for key, value in optimizer.state_of(shim).get(weight, {}).items():
            tensors[f"{name}:{key}"] = value
    metadata = {"format": str(FORMAT_VERSION), "position": json.dumps(asdict(position))}
    with staged(path) as scratch:
        try:
            save_file(tensors, scratch, metadata)
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from None


def load_checkpoint(path: Path, nlp: Language, optimizer: AdamW) -> Position:
    try:
        with safe_open(path, "pt") as saved:
            check_format(int(saved.metadata()["format"]), "checkpoint")
            names = set(saved.keys())
            for name, shim, weight in _trainable_weights(nlp):
                weight.detach().copy_(saved.get_tensor(name))
                shim.weights_changed()
                if f"{name}:step" in names:
                    optimizer.state_of(shim)[weight] = {
                        key: saved.get_tensor(f"{name}:{key}").to(weight.device, copy=True)
                        for key in _ADAM_STATE
                    }
            return Position(**json.loads(saved.metadata()["position"]))
    except SafetensorError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it to start again.") from None


def named_shims(nlp: Language) -> Iterator[tuple[str, TorchShim]]:
    for pipe_name, pipe in nlp.pipeline:
        nodes = pipe.model.walk() if hasattr(pipe, "model") else []
        shims = (shim for node in nodes for shim in node.shims if isinstance(shim, TorchShim))
        for number, shim in enumerate(shims):
            yield f"{pipe_name}.{number}", shim


def _trainable_weights(nlp: Language) -> Iterator[tuple[str, TorchShim, Tensor]]:
    for prefix, shim in named_shims(nlp):
        for name, weight in shim.module.named_parameters():
            if weight.requires_grad:
                yield f"{prefix}.{name}", shim, weight
