"""What runs inside bubblewrap, after the text of `values`. It imports nothing of claimlock."""

import errno
import json
import math
import os
import random
import resource
import sys
from collections.abc import Callable
from typing import Any

STARTED = b"started\n"


def main(spell: Callable[[Any, int], str], too_long: type[Exception]) -> None:
    job = json.load(sys.stdin)
    for limit, most in (
        (resource.RLIMIT_CPU, math.ceil(job["seconds"])),
        (resource.RLIMIT_AS, job["memory"]),
        (resource.RLIMIT_FSIZE, job["output"]),
        (resource.RLIMIT_NOFILE, 32),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (most, most))
    random.seed(0)
    os.write(job["reply"], STARTED)
    try:
        names: dict[str, Any] = {"__name__": "answer"}
        exec(job["source"], names)
        reply = "ok " + spell(eval(job["call"], names), job["output"] - len(STARTED) - 4)
        sys.stdout.flush()
    except MemoryError:
        reply = "memory "
    except BaseException as error:
        full = isinstance(error, too_long) or getattr(error, "errno", None) == errno.EFBIG
        reply = "output " if full else f"error {type(error).__name__}"
    os.write(job["reply"], f"{reply}\n".encode())
    os._exit(0)
