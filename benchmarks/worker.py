"""One system in its own process, so that its load time and memory are its own."""

import resource
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from .peers import System

_system: System
_batches: Any


def load(loader: Callable[[], System], first_text: str) -> tuple[float, float]:
    """Seconds to import and load, and for the first call."""
    global _system
    started = perf_counter()
    _system = loader()
    loaded = perf_counter()
    _system.one(first_text)
    return loaded - started, perf_counter() - loaded


def throughput(texts: list[str]) -> float:
    started = perf_counter()
    _system.many(texts)
    return sum(map(len, texts)) / (perf_counter() - started)


def latency(texts: list[str]) -> float:
    """The median in milliseconds."""
    times = []
    for text in texts:
        started = perf_counter()
        _system.one(text)
        times.append(perf_counter() - started)
    return 1000 * median(times)


def peak_megabytes() -> float:
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def start_training(corpus: Path) -> None:
    """Every system gets the default config's passages, and the same memory allocator settings."""
    global _batches
    from spacy.util import load_config, registry

    from spacy_bsabcn.training.machine import keep_freed_memory

    keep_freed_memory()
    config = load_config("configs/bsabcn.cfg", {"paths.train": str(corpus)}, interpolate=True)
    tools = registry.resolve(
        {"read": config["corpora"]["train"], "batch": config["training"]["batcher"]}
    )

    def batches() -> Any:
        examples = tools["read"](_system.nlp)
        while True:
            # Sorting spares the stock pipeline most of its padding.
            pool = sorted(islice(examples, 48), key=lambda example: len(example.reference))
            yield list(tools["batch"](pool))

    _batches = batches()
    _system.nlp.resume_training()
    for batch in next(_batches)[:2]:  # the optimizer allocates its state
        _system.nlp.update(batch, drop=0.1)


def training_throughput() -> float:
    batches = next(_batches)
    started = perf_counter()
    for batch in batches:
        _system.nlp.update(batch, drop=0.1)
    seconds = perf_counter() - started
    return sum(len(example.reference.text) for batch in batches for example in batch) / seconds
