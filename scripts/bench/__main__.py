"""`python scripts/bench [NAME...]`: run each module's `rows()`, and write results/bench.json.

Each module gets a process of its own, so that none inherits another's threads or memory.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import rows_of

from claimlock import layout
from claimlock.records import to_json, write_whole

found = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
rows, failed = [], []
for module in [f"bench_{name}" for name in sys.argv[1:]] or found:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        job = fresh.submit(rows_of, module)
    if error := job.exception():
        failed.append(f"{module}: {error!r}")
    else:
        rows += job.result()
        write_whole(layout.RESULTS / "bench.json", to_json(rows))
sys.exit("\n".join(failed) or None)
