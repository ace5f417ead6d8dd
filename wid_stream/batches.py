"""Cuts work into batches."""

from collections.abc import Callable, Iterable, Iterator


def in_batches[Item](
    items: Iterable[Item], size: float, weight: Callable[[Item], float] = lambda _: 1
) -> Iterator[list[Item]]:
    """Each batch ends with the item that brings its weight to `size`.

    >>> list(in_batches("abcde", 2))
    [['a', 'b'], ['c', 'd'], ['e']]
    """
    batch: list[Item] = []
    held = 0.0
    for item in items:
        batch.append(item)
        if (held := held + weight(item)) >= size:
            yield batch
            batch, held = [], 0.0
    if batch:
        yield batch
