"""Defers garbage collection: traversing the syntax trees after each file costs as much as parsing them."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_MAX_GARBAGE_BLOCKS = 1_200_000  # about 100 MB
_live_block_count = 0  # after the last collection


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Exclude the block's objects from automatic collections, and collect them only once enough have accumulated."""
    global _live_block_count
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if sys.getallocatedblocks() > _live_block_count + _MAX_GARBAGE_BLOCKS:
            gc.unfreeze()
            gc.collect()
            _live_block_count = sys.getallocatedblocks()
        gc.freeze()
        gc.enable()
