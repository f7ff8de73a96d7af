import os
import time
from pathlib import Path

import pandas as pd

from claimlock.evidence.cell import rng_for

from .cells import Flips


def flip(cells: list[Flips], bench):
    """Logs each measurement, for tests to count. The environment can slow it or make it fail."""
    for cell in cells:
        if str(cell.seed) == os.environ.get("COIN_FAILING_SEED"):
            continue
        time.sleep(float(os.environ.get("COIN_SECONDS", "0")))
        with Path("measured.log").open("a") as log:
            log.write(f"{cell.coin.path} {cell.stream} {cell.seed}\n")
        chance = float(cell.coin.fetch().read_text())
        heads = rng_for(cell.stream, cell.seed, chance).random(cell.count) < chance
        yield cell, {"rows": pd.DataFrame({"heads": heads})}
