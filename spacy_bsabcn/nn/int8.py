"""The fast form of a module for x86 processors: the same code with 8-bit linear layers."""

import copy
import platform
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Module = TypeVar("Module", bound=nn.Module)

_ZERO_POINT = 128


class Int8Linear(nn.Module):
    """A linear layer with one scale for each output's weights and one for each input row.

    Rows share no scale and integer sums are exact, so a row's result is the same in any batch.
    """

    def __init__(self, linear: nn.Linear, weight_limit: int) -> None:
        super().__init__()
        weight = linear.weight.detach()
        step = _largest(weight) / weight_limit
        self._packed = torch.ops.onednn.qlinear_prepack((weight / step).round_().char(), None)
        self._scales = step[:, 0] / 127
        self._zero_points = torch.zeros(len(weight), dtype=torch.int64)
        self._bias = linear.bias.detach()

    def forward(self, rows: Tensor) -> Tensor:
        largest = _largest(rows)
        # oneDNN's fast kernels want unsigned bytes, and torch's fast cast gives signed ones.
        levels = (rows * (127 / largest)).round_().char().view(torch.uint8).add_(_ZERO_POINT)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO_POINT, self._packed, self._scales, self._zero_points,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self._bias, product, largest, out=product)


def has_int8() -> bool:
    """Elsewhere oneDNN may run a reference loop, which is slower than float32."""
    return (
        platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    )


def quantize(module: Module) -> Module:
    """A copy of `module` with 8-bit linear layers. It shares all other weights."""
    replacements: dict[int, Any] = {id(weight): weight for weight in module.parameters()}
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            replacements[id(layer)] = Int8Linear(layer, _weight_limit())
    return copy.deepcopy(module, replacements)


def _largest(rows: Tensor) -> Tensor:
    return rows.amax(1, keepdim=True).maximum(-rows.amin(1, keepdim=True)).clamp_(min=1e-12)


@cache
def _weight_limit() -> int:
    """Without VNNI, pairs of products saturate at 16 bits unless weights keep to 7."""
    ones = nn.utils.skip_init(nn.Linear, 64, 64)
    nn.init.ones_(ones.weight)
    nn.init.zeros_(ones.bias)
    sums = Int8Linear(ones, 127)(torch.ones(64, 64))
    return 127 if torch.allclose(sums, torch.tensor(64.0)) else 63
