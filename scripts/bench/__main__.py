"""`python scripts/bench [NAME...]`: run each module's `rows()`, and write results/bench.json."""

import sys
from importlib import import_module
from pathlib import Path

from claimlock import layout
from claimlock.records import to_json, write_whole

found = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
rows = []
for name in sys.argv[1:] or found:
    for row in import_module(f"bench_{name}").rows():
        times = ", ".join(f"{who} {timing.median:.3g} s" for who, timing in row.timings.items())
        print(
            f"{row.name}: {row.ratio:.2f} (target {row.target:g}); {times}; {row.notes}", flush=True
        )
        rows.append(row)
write_whole(layout.RESULTS / "bench.json", to_json(rows))
