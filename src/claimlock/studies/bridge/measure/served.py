"""Raw answers from an endpoint. A request that fails gives no cell, so its claims stay pending."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import pandas as pd

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.endpoint import Failure, complete_all

from ..cells import ServedAnswer


def answer(cells: list[ServedAnswer], bench: Bench) -> Iterator[tuple[ServedAnswer, Measured]]:
    """One model at a time, as a server may have room for only one."""
    for server, group in groupby(cells, lambda cell: cell.server):
        asked, failures = list(group), Counter[str]()
        for index, result in complete_all(server, [(c.prompt, c.decoding) for c in asked]):
            if isinstance(result, Failure):
                failures[result.cause] += 1
            else:
                yield asked[index], {"rows": pd.DataFrame([vars(result)])}
        for cause, count in failures.most_common(5):
            print(f"{server.model}: {count} requests failed: {cause}", file=sys.stderr)
