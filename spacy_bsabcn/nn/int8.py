"""The fast form of a module for x86 processors: the same code with 8-bit linear layers."""

import copy
import platform
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Module = TypeVar("Module", bound=nn.Module)

_ZERO_POINT = 128


class Int8Linear(nn.Module):
    """A linear layer with one scale for each output's weights and one for each input row.

    Rows share no scale and integer sums are exact, so a row's result is the same in any batch.
    The weights are quantized on the first call, whose input shows where the outliers are.
    """

    def __init__(self, linear: nn.Linear, weight_limit: int) -> None:
        super().__init__()
        self._weight, self._bias = linear.weight.detach(), linear.bias.detach()
        self._weight_limit = weight_limit
        self._smoothing: Tensor | None = None
        self._packed: tuple[Tensor, Tensor, Tensor] | None = None

    def forward(self, rows: Tensor) -> Tensor:
        if self._packed is None:
            self._packed = self._pack(rows)
        if self._smoothing is not None:
            rows = rows * self._smoothing
        largest = _largest(rows, 1)
        # oneDNN's fast kernels want unsigned bytes, and torch's fast cast gives signed ones.
        levels = (rows * (127 / largest)).round_().char().view(torch.uint8).add_(_ZERO_POINT)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO_POINT, *self._packed, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, product, largest, out=product)

    def _pack(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight = self._weight
        n_outputs, n_inputs = weight.shape
        # BERT's widening layers read a LayerNorm, a few of whose channels are ten times the rest
        # and would use up a row's levels. Half of that excess moves into the weights (SmoothQuant).
        if n_outputs > n_inputs:
            peaks = _largest(rows, 0)
            self._smoothing = (_largest(weight, 0) / peaks.clamp(min=peaks.median())).sqrt()
            weight = weight / self._smoothing
        step = _largest(weight, 1) / self._weight_limit
        packed = torch.ops.onednn.qlinear_prepack((weight / step).round_().char(), None)
        return packed, step[:, 0] / 127, torch.zeros(n_outputs, dtype=torch.int64)


def has_int8() -> bool:
    """Elsewhere oneDNN may run a reference loop, which is slower than float32."""
    return (
        platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    )


def quantize(module: Module, probe: Callable[[Module], object]) -> Module:
    """A copy of `module` with 8-bit linear layers. It shares all other weights.

    `probe` runs the copy once, on an input that must be the same every time.
    """
    replacements: dict[int, Any] = {id(weight): weight for weight in module.parameters()}
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            replacements[id(layer)] = Int8Linear(layer, _weight_limit())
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
    ones = nn.utils.skip_init(nn.Linear, 64, 64)
    nn.init.ones_(ones.weight)
    nn.init.zeros_(ones.bias)
    sums = Int8Linear(ones, 127)(torch.ones(64, 64))
    return 127 if torch.allclose(sums, torch.tensor(64.0)) else 63
