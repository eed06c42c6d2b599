"""Fused AdamW behind thinc's Optimizer, with a rate for each layer and one schedule."""

from typing import Any

import torch
from thinc.api import Optimizer
from torch import Tensor, nn

from ..encoder.shim import TorchShim
from ..errors import UserError
from ..nn.bert import Bert

# The share of the peak rates where nothing drives the schedule, as in a loop over nlp.update.
_UNSCHEDULED = 0.3


class AdamW(Optimizer):
    """Rates rise over the first `warmup` of training, then fall linearly to zero.

    Our loop sets `progress`; `spacy train` advances it over `steps` steps. The encoder's top
    layer learns at `encoder_rate`, each one below at `layer_decay` times the one above, and all
    new weights at `learn_rate`. Components without a TorchShim get thinc's Adam.
    """

    def __init__(
        self,
        steps: int,
        learn_rate: float,
        encoder_rate: float,
        layer_decay: float,
        warmup: float,
        weight_decay: float,
        grad_clip: float,
    ) -> None:
        super().__init__(learn_rate, L2=weight_decay, grad_clip=grad_clip, use_averages=False)
        self.steps = steps
        self.encoder_rate = encoder_rate
        self.layer_decay = layer_decay
        self.warmup = warmup
        self.progress: float | None = None
        self._by_shim: dict[int, tuple[nn.Module, torch.optim.AdamW]] = {}

    @property
    def rate_factor(self) -> float:
        if self.progress is None:
            return _UNSCHEDULED
        if self.progress < self.warmup:
            return self.progress / self.warmup
        return max(0.0, (1 - self.progress) / (1 - self.warmup))

    def step_schedules(self) -> None:
        if self.steps:
            self.progress = (self.progress or 0.0) + 1 / self.steps

    def step_module(self, shim: TorchShim) -> None:
        adamw = self._adamw(shim)
        gradients = [weight.grad for weight in shim.module.parameters() if weight.grad is not None]
        norm = nn.utils.get_total_norm(gradients)
        try:
            if not norm.isfinite():
                raise UserError(
                    "The loss or its gradient is not a number, so this update was not applied. "
                    "Lower the learning rates in [training.optimizer]."
                )
            if self.grad_clip and norm > self.grad_clip:
                nn.utils.clip_grads_with_norm_(shim.module.parameters(), self.grad_clip, norm)
            for group in adamw.param_groups:
                group["lr"] = group["peak"] * self.rate_factor
            adamw.step()
        finally:
            adamw.zero_grad()

    def state_of(self, shim: TorchShim) -> dict[Tensor, dict[str, Tensor]]:
        """AdamW's moments and step count for each weight, to save or to fill."""
        return self._adamw(shim).state

    def _adamw(self, shim: TorchShim) -> torch.optim.AdamW:
        module = shim.module
        if shim.id not in self._by_shim or self._by_shim[shim.id][0] is not module:
            self._by_shim[shim.id] = module, torch.optim.AdamW(self._groups(module), fused=True)
        return self._by_shim[shim.id][1]

    def _groups(self, module: nn.Module) -> list[dict[str, Any]]:
        stages = module.stages() if isinstance(module, Bert) else []
        peaks = {
            weight: self.encoder_rate * self.layer_decay**below_top
            for below_top, stage in enumerate(reversed(stages))
            for weight in stage.parameters()
        }
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for weight in module.parameters():
            if weight.requires_grad:
                decay = self.L2 if weight.ndim > 1 else 0.0
                groups.setdefault((peaks.get(weight, self.learn_rate), decay), []).append(weight)
        return [
            {"params": weights, "peak": peak, "weight_decay": decay}
            for (peak, decay), weights in groups.items()
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        # A pipeline takes its optimizer to worker processes, which have no use for the moments.
        rates = (self.learn_rate, self.encoder_rate, self.layer_decay)
        return AdamW, (self.steps, *rates, self.warmup, self.L2, self.grad_clip)
