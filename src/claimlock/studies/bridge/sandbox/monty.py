"""pydantic-monty: a subset of Python, in worker processes that can reach nothing on the machine."""

import ast
import builtins
import collections
import datetime
import functools
import itertools
import math
import re
import sys
import warnings
from collections.abc import Iterable

from pydantic_monty import (
    CollectString,
    Monty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    ResourceLimits,
)

from ..cells import Executor, Program
from .outcome import Outcome, Status
from .values import TooLongError, spell

#: What CPython has under the names that Monty's errors use.
_IN_CPYTHON = vars(builtins) | {
    module.__name__: module for module in (collections, datetime, functools, itertools, math, re)
}


def run_all(programs: Iterable[Program], executor: Executor) -> list[Outcome]:
    # CPU time, where it can be had, so that a busy machine changes no outcome.
    with Monty(
        max_processes=1,
        request_timeout=10 + 10 * executor.seconds,
        execution_clock="cpu" if sys.platform == "linux" else "wall",
    ) as pool:
        return [_run(pool, program, executor) for program in programs]


def _run(pool: Monty, program: Program, executor: Executor) -> Outcome:
    if not (_is_python(program.source, "exec") and _is_python(program.call, "eval")):
        return Outcome("error", "SyntaxError")
    cap = executor.output_kb * 1024
    limits = ResourceLimits(
        max_feed_duration_secs=executor.seconds,
        max_total_sleep_secs=executor.seconds,
        max_memory=executor.memory_mb * 2**20,
    )
    # Monty hands an object that has no literal over as a string, so it is asked which it was.
    script = f"{program.source}\n_result = (\n{program.call}\n)\n_result, type(_result) is type('')"
    try:
        with pool.checkout(limits=limits, os_policy={"random_start": {"seed": 0}}) as session:
            value, is_text = session.feed_run(script, print_callback=CollectString(cap))
        opaque = isinstance(value, str) and not is_text
        return Outcome("ok", spell(object() if opaque else value, cap))
    except TooLongError, RecursionError:
        return Outcome("output")
    except MontyCrashedError as error:
        return Outcome("time" if error.timed_out else "unsupported")
    except MontySyntaxError:
        return Outcome("unsupported", "SyntaxError")
    except MontyError as error:
        cause = error.exception()
        status = _status(cause, cap)
        if status == "error" and _ran_past_a_short_circuit(error, script):
            status = "unsupported"
        return Outcome(status, type(cause).__name__)


def _is_python(source: str, mode: str) -> bool:
    """Whether CPython compiles it. Nothing runs."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<answer>", mode, dont_inherit=True)
    except SyntaxError, ValueError, MemoryError, RecursionError:
        return False
    return True


def _status(error: BaseException, output_cap: int) -> Status:
    if isinstance(error, TimeoutError):
        return "time"
    if isinstance(error, MemoryError):
        return "output" if str(error).endswith(f"> {output_cap} bytes") else "memory"
    return "unsupported" if _only_monty_lacks(error) else "error"


def _ran_past_a_short_circuit(error: MontyError, script: str) -> bool:
    """Monty runs a generator expression to its end, where `any`, `all` and `next` stop early."""
    frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
    with warnings.catch_warnings(action="ignore"):
        nodes = ast.walk(ast.parse(script))
    for node in nodes:
        match node:
            case ast.Call(ast.Name("any" | "all" | "next"), [ast.GeneratorExp() as lazy, *_]):
                if any(lazy.lineno <= frame.line <= (lazy.end_lineno or 0) for frame in frames):
                    return True
    return False


def _only_monty_lacks(error: BaseException) -> bool:
    message = str(error)
    if "monty" in message.lower():
        return True
    match error, re.findall(r"'([\w.]+)'", message):
        case ModuleNotFoundError(), [module]:
            return module.partition(".")[0] in sys.stdlib_module_names
        case NameError(), [name]:
            return hasattr(builtins, name)
        case (ImportError(), [name, owner]) | (AttributeError(), [owner, name]):
            return owner in _IN_CPYTHON and hasattr(_IN_CPYTHON[owner], name)
    return False
