"""Progress as plain lines, which stay readable when jobs interleave or write to a log."""

import sys
import time
from collections.abc import Sequence

SECONDS_BETWEEN_LINES = 15


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 360_000 else f"{seconds / 86400:,.0f} days"


class Progress:
    def __init__(self, title: str, costs: Sequence[float]) -> None:
        self.title, self.total, self.cost_left = title, len(costs), sum(costs)
        self.done, self.cost_timed = 0, 0.0
        self.started = self.first_done = self.shown = time.monotonic()
        self._say(f"{self.total} cells to measure")

    def advance(self, cost: float) -> None:
        now = time.monotonic()
        self.done += 1
        self.cost_left -= cost
        if self.done == 1:  # its time includes loading the model, so the rate starts after it
            self.first_done = now
            return
        self.cost_timed += cost
        if now - self.shown >= SECONDS_BETWEEN_LINES and self.done < self.total:
            self.shown = now
            left = (now - self.first_done) * self.cost_left / self.cost_timed
            self._say(f"{self.done}/{self.total} cells, about {duration(left)} left")

    def finish(self) -> None:
        took = duration(time.monotonic() - self.started)
        failed = "; the next run tries the rest again" if self.done < self.total else ""
        self._say(f"{self.done}/{self.total} cells in {took}{failed}")

    def _say(self, text: str) -> None:
        print(f"{self.title}: {text}", file=sys.stderr, flush=True)
