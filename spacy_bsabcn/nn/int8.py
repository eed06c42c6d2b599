"""The fast form of a module for x86 processors: the same code with 8-bit linear layers.

No scale depends on other rows, and integer sums are exact, so a row's result is the same in any
batch.
"""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from .bert import BertLayer, GeluLinear

_WIDE = 512  # narrower attention gains less from bfloat16 than its kernels take to compile
_ZERO_POINT = 128
_SMOOTHING = 0.65  # the share of a channel's excess that moves into the weights


class _Product:
    """8-bit weights with a scale for each output, packed for oneDNN."""

    def __init__(self, weight: Tensor, weight_limit: int) -> None:
        step = _largest(weight, 1) / weight_limit
        packed = torch.ops.onednn.qlinear_prepack((weight / step).round_().char(), None)
        self._weight = packed, step[:, 0], torch.zeros(len(weight), dtype=torch.int64)

    def __call__(
        self,
        levels: Tensor,
        bias: Tensor | None = None,
        dtype: torch.dtype = torch.float32,
        activation: str = "none",
    ) -> Tensor:
        """`levels` lie in [-127, 127], and are overwritten."""
        # oneDNN's fast kernels want unsigned bytes, and torch's fast cast gives signed ones.
        unsigned = levels.round_().char().view(torch.uint8).add_(_ZERO_POINT)
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, _ZERO_POINT, *self._weight, bias, 1.0, 0, dtype, activation, [], "none"
        )


class RowScaledLinear(nn.Module):
    """For inputs of any size: each row gets its own scale. The input is overwritten."""

    def __init__(self, linear: nn.Linear, weight_limit: int) -> None:
        super().__init__()
        self._product = _Product(linear.weight.detach(), weight_limit)
        self._bias = linear.bias.detach()

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.float()
        step = _largest(rows, 1).div_(127)
        product = self._product(rows.mul_(step.reciprocal()))
        return torch.addcmul(self._bias, product, step, out=product)


class ChannelScaledLinear(nn.Module):
    """For inputs from a LayerNorm, whose size is steady: the first input fixes the scales.

    Larger values are clipped, which costs less than leaving room for them.

    Fixed scales let the bias and GELU run inside the product, where they cost almost nothing.
    """

    def __init__(self, linear: nn.Linear, weight_limit: int, dtype: torch.dtype) -> None:
        super().__init__()
        self._weight, self._weight_limit = linear.weight.detach(), weight_limit
        finish = (torch.float32, "gelu") if isinstance(linear, GeluLinear) else (dtype, "none")
        self._finish = (linear.bias.detach(), *finish)
        self._product: _Product | None = None

    def forward(self, rows: Tensor) -> Tensor:
        if self._product is None:
            # A few channels are ten times the rest, and would use up the levels. Part of that
            # excess moves into the weights, as in SmoothQuant.
            peaks = _largest(rows, 0)
            peaks = peaks.clamp(min=peaks.median())
            scales = _largest(self._weight, 0) ** (1 - _SMOOTHING) / peaks**_SMOOTHING
            self._scales = scales * (127 / (peaks * scales).max())
            self._product = _Product(self._weight / self._scales, self._weight_limit)
        return self._product((rows * self._scales).clamp_(-127, 127), *self._finish)


def quantize[Module: nn.Module](
    module: Module, probe: Callable[[Module], object], attention_dtype: torch.dtype
) -> Module:
    """A copy of `module` whose BERT layers multiply in 8 bits. It shares all other weights.

    `probe` runs the copy once, on a typical input that must be the same every time.
    """
    replacements: dict[int, Any] = {id(weight): weight for weight in module.parameters()}
    for layer in module.modules():
        if isinstance(layer, BertLayer):
            wide = layer.expand.in_features >= _WIDE
            for linear in (layer.attention.query_key_value, layer.expand):
                replacements[id(linear)] = ChannelScaledLinear(
                    linear, _weight_limit(), attention_dtype if wide else torch.float32
                )
            for linear in (layer.attention.output, layer.contract):
                replacements[id(linear)] = RowScaledLinear(linear, _weight_limit())
    fast = copy.deepcopy(module, replacements)
    with torch.inference_mode():
        probe(fast)
    return fast


def _largest(values: Tensor, dim: int) -> Tensor:
    highest, lowest = values.amax(dim, keepdim=True), values.amin(dim, keepdim=True)
    return highest.maximum(-lowest).clamp_(min=1e-12)


@cache
def _weight_limit() -> int:
    """Without VNNI, pairs of products saturate at 16 bits unless weights keep to 7."""
    sums = _Product(torch.ones(64, 64), 127)(torch.full((64, 64), 127.0))
    return 127 if torch.allclose(sums, torch.tensor(64 * 127.0)) else 63
