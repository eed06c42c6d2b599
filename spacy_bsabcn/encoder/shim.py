"""The bridge between thinc and a PyTorch module, for both the encoder and the head."""

import math
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, runtime_checkable

import safetensors.torch
import srsly
import torch
from thinc.api import Optimizer, PyTorchShim
from thinc.util import get_torch_default_device
from torch import Tensor, nn

from ..errors import FORMAT_VERSION, UserError, check_format
from ..nn.int8 import quantize
from ..nn.linear import has_onednn

_deriving = threading.Lock()


@runtime_checkable
class ModuleOptimizer(Protocol):
    """An optimizer that updates a whole module at once."""

    def step_module(self, shim: TorchShim) -> None: ...


class TorchShim(PyTorchShim):
    """Holds a module that `build` makes from `cfg`, and saves both with no pickle.

    The modules have no training mode, so threads that share one cannot disturb each other.
    """

    def __init__(
        self,
        build: Callable[[dict[str, Any]], nn.Module],
        int8_probe: Callable[[TorchShim, Any], object] | None = None,
        bfloat16: bool = False,
        rate_limit: float = math.inf,
    ) -> None:
        """With `int8_probe`, which runs a module on a fixed input, prediction is in 8 bits.

        `rate_limit` caps an optimizer that has one learning rate for everything.
        """
        super().__init__(None)
        self._build = build
        self._int8_probe = int8_probe
        self._bfloat16 = bfloat16
        self._rate_limit = rate_limit
        self._fast: nn.Module | None = None
        self._awaits_gradient = False
        self._deferred: Optimizer | None = None

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def module(self) -> Any:
        if self._model is None:
            raise UserError("This component has no weights yet. Call nlp.initialize() first.")
        return self._model

    def build(self, cfg: dict[str, Any], weights: dict[str, Tensor] | None = None) -> None:
        if weights is None:
            module = self._build(cfg)
        else:
            with torch.device("meta"):  # skips the random initialisation
                module = self._build(cfg)
            module.load_state_dict({name: x.float() for name, x in weights.items()}, assign=True)
        self.cfg, self._model = cfg, module.to(get_torch_default_device())
        self.weights_changed()

    def round_to_float16(self) -> None:
        """This halves the saved size."""
        for weight in self.module.parameters():
            weight.detach().copy_(weight.detach().half())
        self.weights_changed()

    def weights_changed(self) -> None:
        self._fast = None

    @contextmanager
    def predicting(self) -> Iterator[Any]:
        """Yield the module's fastest form, which is derived when first needed."""
        with _deriving:
            if self._fast is None:
                if self._int8_probe and has_onednn() and self.module_device.type == "cpu":
                    dtype = torch.bfloat16 if self._uses_bfloat16 else torch.float32
                    self._fast = quantize(self.module, partial(self._int8_probe, self), dtype)
                else:
                    self._fast = self.module
            fast = self._fast
        with torch.inference_mode():
            yield fast

    @contextmanager
    def learning(self) -> Iterator[Any]:
        """Yield the module for a forward pass that `backward` will follow."""
        device, enabled = self.module_device, self._uses_bfloat16
        self._deferred = None
        with torch.enable_grad(), torch.autocast(device.type, torch.bfloat16, enabled=enabled):
            yield self.module
        self._awaits_gradient = True

    def backward(self, output: Tensor, gradient: Tensor) -> None:
        if output.requires_grad:
            output.backward(gradient)
        self._awaits_gradient = False
        if self._deferred is not None:
            self.finish_update(self._deferred)

    def finish_update(self, optimizer: Optimizer) -> None:
        # nlp.update finishes the encoder before its listener has sent the gradient.
        self._deferred = optimizer if self._awaits_gradient else None
        if self._awaits_gradient:
            return
        if isinstance(optimizer, ModuleOptimizer):
            optimizer.step_module(self)
        else:
            rate, optimizer.learn_rate = (
                optimizer.learn_rate,
                min(optimizer.learn_rate, self._rate_limit),
            )
            super().finish_update(optimizer)
            optimizer.learn_rate = rate
        self.weights_changed()

    @property
    def module_device(self) -> torch.device:
        return next(self.module.parameters()).device

    @property
    def _uses_bfloat16(self) -> bool:
        return self._bfloat16 and has_bfloat16(self.module_device)

    def to_bytes(self) -> bytes:
        weights = None
        if self.is_built:
            state = self._model.state_dict()
            weights = safetensors.torch.save({name: _narrowest(x) for name, x in state.items()})
        return srsly.msgpack_dumps({"format": FORMAT_VERSION, "cfg": self.cfg, "weights": weights})

    def from_bytes(self, bytes_data: bytes) -> TorchShim:
        saved = srsly.msgpack_loads(bytes_data)
        check_format(saved["format"], "pipeline")
        if saved["weights"] is not None:
            self.build(saved["cfg"], safetensors.torch.load(saved.pop("weights")))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # As bytes, since torch would send tensors through shared memory, which may be small.
        return _restore, (
            self.to_bytes(),
            self._build,
            self._int8_probe,
            self._bfloat16,
            self._rate_limit,
        )


def _narrowest(weight: Tensor) -> Tensor:
    """In float16 where that loses nothing."""
    half = weight.half()
    return half if half.float().equal(weight) else weight


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16; emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _restore(saved: bytes, *settings: Any) -> TorchShim:
    if getattr(multiprocessing.current_process(), "_inheriting", False):  # a spawned worker
        _become_worker()
    return TorchShim(*settings).from_bytes(saved)


def _become_worker() -> None:
    """Workers share the cores, and OpenMP's threads hang after a fork."""
    global _deriving
    _deriving = threading.Lock()
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_become_worker)
