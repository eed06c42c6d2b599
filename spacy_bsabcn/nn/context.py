"""Context layers: they mix each character's vector with its neighbours'."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from .linear import Linear
from .ragged import TimeMajor

_DIRECTIONS = np.arange(2)


class ContextLayer(nn.Module):
    """Maps (rows [characters, input width], lengths) to [characters, `width`]."""

    width: int


class BiGRU(ContextLayer):
    """Eq. 2-8 of the paper, with the gates of `torch.nn.GRU`.

    Both directions advance in one batched product a step, which halves the steps that
    `torch.nn.GRU` takes on a CPU, and the input projection is a plain linear layer.
    """

    def __init__(self, input_width: int, *, hidden_width: int) -> None:
        super().__init__()
        self.width = 2 * hidden_width
        bound = hidden_width**-0.5
        # Gates are in the order reset, update, candidate.
        self.input = Linear(input_width, 2 * 3 * hidden_width)
        self.recurrent = nn.Parameter(
            torch.empty(2, hidden_width, 3 * hidden_width).uniform_(-bound, bound)
        )
        self.recurrent_bias = nn.Parameter(torch.zeros(2, 1, 3 * hidden_width))

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        hidden_width = self.width // 2
        split = [2 * hidden_width, hidden_width]
        order = TimeMajor(lengths)
        # Row 2n is character n's input going ahead, and row 2n + 1 going back.
        packing = torch.as_tensor(2 * order.packing + _DIRECTIONS[:, None], device=rows.device)
        # [direction, characters, 3 * hidden]
        inputs = embedding(packing, self.input(rows).float().view(2 * len(rows), -1))
        steps = (part.split(order.step_sizes, dim=1) for part in inputs.split(split, dim=2))
        state = inputs.new_zeros(2, len(lengths), hidden_width)
        weight, bias = self.recurrent, self.recurrent_bias
        states = []
        with torch.autocast(rows.device.type, enabled=False):
            for gate_input, candidate_input in zip(*steps, strict=True):
                if gate_input.shape[1] < state.shape[1]:
                    state = state[:, : gate_input.shape[1]]
                gates, candidate = torch.baddbmm(bias, state, weight).split_with_sizes(split, 2)
                reset, update = (gates + gate_input).sigmoid_().chunk(2, 2)
                state = torch.addcmul(candidate_input, reset, candidate).tanh_().lerp(state, update)
                states.append(state)
        unpacking = torch.as_tensor(order.unpacking.T + len(rows) * _DIRECTIONS, device=rows.device)
        return embedding(unpacking, torch.cat(states, dim=1).flatten(0, 1)).flatten(1)
