"""Grouping by total size."""

from collections.abc import Callable, Iterable, Iterator


def batch_by_size[Item](
    items: Iterable[Item], limit: int, size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Group neighbours up to `limit`. A larger item goes alone, and is never dropped."""
    batch: list[Item] = []
    total = 0
    for item in items:
        item_size = size(item)
        if batch and total + item_size > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += item_size
    if batch:
        yield batch
