"""The starting weights of a small BERT, taken from a large one."""

from pathlib import Path
from typing import Any

import spacy
import torch
from torch import Tensor, nn

from ..nn.bert import Bert
from ..text.folding import fold
from .bert import id_table
from .pretrained import SPECIAL_TOKENS, read_pretrained
from .shim import TorchShim

_HEAD_WIDTH = 64
_POSITIONS = 256
_MOST_COUNTED = 30_000_000  # characters; each takes about 80 bytes
_POSITION_SCALE = 0.6  # beside characters of size 1


def shrink(
    name: str, *, width: int, depth: int, pairs: int
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Embeddings are the large model's, reduced by SVD. The layers start at random."""
    cfg, large = _read_encoder(name)
    # Text is folded first, so Traditional forms and capitals would never be looked up.
    used = [n for n, one in enumerate(cfg["characters"]) if fold(one).codes.tolist() == [ord(one)]]
    rows = [*range(len(SPECIAL_TOKENS)), *(len(SPECIAL_TOKENS) + n for n in used)]
    shape = {
        **cfg["shape"],
        "vocabulary_size": len(rows),
        "positions": min(_POSITIONS, cfg["shape"]["positions"]),
        "width": width,
        "depth": depth,
        "heads": max(1, width // _HEAD_WIDTH),
        "inner_width": 4 * width,
        "gap_layer": 0,
        "pairs": pairs,
    }
    small = Bert(**shape)
    for layer in small.layers.modules():
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
    weights = small.state_dict()
    weights["characters.weight"] = _reduce(large["characters.weight"][rows], width)
    # Flipped, so that position is strongest on the axes where characters are weakest.
    positions = _reduce(large["positions.weight"][: shape["positions"]], width).flip(1)
    weights["positions.weight"] = _POSITION_SCALE * positions
    for table in ("characters.weight", "positions.weight"):
        weights[table] = 0.1 * weights[table]  # small enough to move at the layers' rate
    return {"characters": "".join(cfg["characters"][n] for n in used), "shape": shape}, weights


def start_pairs(shim: TorchShim, text: str) -> None:
    """Give a new encoder's pairs of characters their first vectors, from plain text."""
    bert = shim.module
    if bert.pairs is not None:
        ids = id_table(shim.cfg["characters"]).take(fold(text[:_MOST_COUNTED]).codes, mode="clip")
        bert.pairs.start_from_text(torch.as_tensor(ids), bert.characters.weight.cpu())
        shim.weights_changed()


def _read_encoder(name: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if not Path(name, "config.cfg").exists():
        return read_pretrained(name)
    (shim,) = spacy.load(name).get_pipe("transformer").model.shims  # type: ignore[attr-defined]
    return shim.cfg, {key: weight.cpu() for key, weight in shim.module.state_dict().items()}


def _reduce(table: Tensor, width: int) -> Tensor:
    """The table's `width` principal components, with values of size 1."""
    left, strengths, _ = torch.linalg.svd(table - table.mean(0), full_matrices=False)
    reduced = (left * strengths)[:, :width]
    reduced = nn.functional.pad(reduced, (0, width - reduced.shape[1]))
    return (reduced / reduced.std()).contiguous()
