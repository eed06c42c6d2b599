"""A linear layer that predicts at full speed on AMD processors too."""

import platform
from functools import cache

import torch
from torch import Tensor, nn

_MANY_ROWS = 256  # fewer would not repay the kernel that oneDNN compiles for each shape


@cache
def has_onednn() -> bool:
    """Elsewhere it may run a reference loop, which is slower than PyTorch's own products."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and torch.backends.mkldnn.is_available()


class Linear(nn.Linear):
    """PyTorch's float32 product is MKL's, which has half of oneDNN's speed there."""

    def forward(self, input: Tensor) -> Tensor:
        if (
            len(input) < _MANY_ROWS
            or torch.is_grad_enabled()
            or not (input.is_cpu and has_onednn())
        ):
            return super().forward(input)
        # oneDNN keeps each kernel, so there are only eight shapes between a size and its double.
        filler = -len(input) % (1 << len(input).bit_length() - 4)
        padded = nn.functional.pad(input, (0, 0, 0, filler)) if filler else input
        output = torch.ops.mkldnn._linear_pointwise(padded, self.weight, self.bias, "none", [], "")
        return output[: len(input)]
