"""Running batches side by side, each on its own share of the cores.

A thread for each batch beats all threads on one batch: nothing waits at the end of each small
operation, and a batch's activations stay in one core's cache.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

_MOST_LANES = 4  # more would queue for Python's lock


def count_lanes() -> int:
    threads = torch.get_num_threads()
    return max(lanes for lanes in range(1, _MOST_LANES + 1) if threads % lanes == 0)


def map_in_lanes[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """In order, and without gradients."""
    function = torch.inference_mode()(function)
    if len(items) == 1 or count_lanes() == 1:
        return list(map(function, items))
    return list(_pool(os.getpid(), count_lanes(), torch.get_num_threads()).map(function, items))


@cache
def _pool(process: int, lanes: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    all_started = threading.Barrier(lanes)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # a thread's first call applies the default, so let it
        torch.set_num_threads(threads // lanes)
        all_started.wait()

    pool = ThreadPoolExecutor(lanes, "bsabcn")
    list(pool.map(take_share, range(lanes)))
    torch.set_num_threads(threads)  # the calls above also set the default for later threads
    return pool
