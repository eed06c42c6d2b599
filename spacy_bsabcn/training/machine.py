"""The machine that a run is on."""

import ctypes
import platform

import spacy
import torch

from ..errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def use_device(gpu_id: int) -> None:
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:
            raise UserError(
                f"GPU {gpu_id} cannot be used: {error}. Install a CUDA build of PyTorch and "
                "CuPy, or set gpu_id to -1 for the CPU."
            ) from None


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's tensors to the system, to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def describe_hardware(gpu_id: int = -1) -> str:
    if gpu_id >= 0 and torch.cuda.is_available():
        return torch.cuda.get_device_name(gpu_id)
    threads = torch.get_num_threads()
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return f"{name}, {threads} thread" + "s" * (threads > 1)
