"""Keeping costly tests within the suite's time. `THOROUGH=1` runs every case."""

import os
from itertools import cycle, islice, product

THOROUGH = bool(os.environ.get("THOROUGH"))


def crossed(first, second):
    """Pairs in which each value comes at least once."""
    if THOROUGH:
        return list(product(first, second))
    return list(islice(zip(cycle(first), cycle(second)), max(len(first), len(second))))
