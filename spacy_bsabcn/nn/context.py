"""Context layers: they mix each character's vector with its neighbours'."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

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
        order = TimeMajor(lengths)
        return self.run_fused(rows, order) if rows.is_cuda else self.run_steps(rows, order)

    def run_fused(self, rows: Tensor, order: TimeMajor) -> Tensor:
        """The same weights in PyTorch's own GRU, which is cuDNN's on a GPU."""
        inputs = zip(self.input.weight.chunk(2), self.input.bias.chunk(2), strict=True)
        weights = []
        for direction, (weight, bias) in enumerate(inputs):
            recurrent = self.recurrent[direction].T.contiguous()
            weights += [weight, recurrent, bias, self.recurrent_bias[direction, 0]]
        places = torch.as_tensor(np.array([order.packing[0], order.unpacking[0]])).to(rows.device)
        packed, sizes = rows.float().index_select(0, places[0]), torch.tensor(order.step_sizes)
        state = packed.new_zeros(2, order.step_sizes[0], self.width // 2)
        with torch.autocast(rows.device.type, enabled=False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "RNN module weights")  # it copies them: 2 MB
            learning = torch.is_grad_enabled()
            states, _ = torch.gru(packed, sizes, state, weights, True, 1, 0.0, learning, True)
        return states.index_select(0, places[1])

    def run_steps(self, rows: Tensor, order: TimeMajor) -> Tensor:
        hidden_width = self.width // 2
        split = [2 * hidden_width, hidden_width]
        # Row 2n is character n's input going ahead, and row 2n + 1 going back.
        packing = torch.as_tensor(2 * order.packing + _DIRECTIONS[:, None], device=rows.device)
        # [direction, characters, 3 * hidden]
        inputs = embedding(packing, self.input(rows).float().view(2 * len(rows), -1))
        gate_inputs, candidate_inputs = inputs.split(split, dim=2)
        # All that is added to the recurrent product, so that a step adds nothing itself.
        addends = pad(gate_inputs, (0, hidden_width)) + self.recurrent_bias
        steps = (part.split(order.step_sizes, dim=1) for part in (addends, candidate_inputs))
        state = inputs.new_zeros(2, order.step_sizes[0], hidden_width)
        weight, learning = self.recurrent, torch.is_grad_enabled()
        states, mixed, size = [], state, 0
        with torch.autocast(rows.device.type, enabled=False):
            for step_size, addend, candidate_input in zip(order.step_sizes, *steps, strict=True):
                if step_size != size:
                    state = state[:, :step_size]
                if learning or step_size != size:
                    mixed, size = torch.baddbmm(addend, state, weight), step_size
                    gates, candidate = mixed.split_with_sizes(split, 2)
                    reset, update = (gates.sigmoid() if learning else gates.sigmoid_()).chunk(2, 2)
                else:  # a call costs more than its sums, so prediction keeps the tensor and views
                    torch.baddbmm(addend, state, weight, out=mixed)
                    gates.sigmoid_()
                state = torch.addcmul(candidate_input, reset, candidate).tanh_().lerp(state, update)
                states.append(state)
        unpacking = torch.as_tensor(order.unpacking.T + len(rows) * _DIRECTIONS, device=rows.device)
        return embedding(unpacking, torch.cat(states, dim=1).flatten(0, 1)).flatten(1)
