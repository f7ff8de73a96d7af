"""Real CPython under bubblewrap: no network, no writable or personal files, no other process."""

import errno
import inspect
import json
import platform
import shutil
import signal
import struct
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import cast, get_args

from claimlock.errors import InputError

from ..cells import Executor, Program
from . import confined, values
from .outcome import Outcome, Status

#: For each machine: its audit code, and the system calls that would get round the caps. They are
#: clone, clone3, fork and vfork where it has them, fallocate, shmget, semget and msgget.
#: RLIMIT_NPROC would not do, as it does not bind root.
_DENIED = {
    "x86_64": (0xC000003E, (56, 435, 57, 58, 285, 29, 64, 68)),
    "aarch64": (0xC00000B7, (220, 435, 47, 194, 190, 186)),
}
#: The cap is on CPU time. This many times as long on the clock also stops a program that sleeps.
_PATIENCE = 4


def run_all(programs: Iterable[Program], executor: Executor) -> list[Outcome]:
    command = _command()
    return [_run(command, program, executor) for program in programs]


def _command() -> list[str]:
    bwrap = shutil.which("bwrap")
    if not bwrap or platform.machine() not in _DENIED:
        raise InputError(
            "The executor 'cpython' needs bubblewrap, on Linux for x86-64 or Arm. Install it "
            "(apt install bubblewrap), or register 'executor: {name: monty}'."
        )
    # The interpreter may live in the home folder, so it is mounted elsewhere.
    mounts = {folder: folder for folder in ("/usr/lib", "/usr/lib64", "/lib", "/lib64")}
    mounts |= {f"{sys.base_prefix}/{lib}": f"/python/{lib}" for lib in ("lib", "lib64")}
    mounts[str(Path(sys._base_executable).resolve())] = "/python/bin/python"  # type: ignore[attr-defined]
    settings = {"PYTHONHOME": "/python", "LD_LIBRARY_PATH": "/python/lib", "PYTHONHASHSEED": "0"}
    script = f"{inspect.getsource(values)}{inspect.getsource(confined)}main(spell, TooLongError)"
    return [
        bwrap,
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *(word for pair in mounts.items() for word in ("--ro-bind-try", *pair)),
        *(word for pair in settings.items() for word in ("--setenv", *pair)),
        *("--remount-ro", "/", "--chdir", "/"),
        *("/python/bin/python", "-S", "-X", "utf8", "-c", script),
    ]


def _run(command: list[str], program: Program, executor: Executor) -> Outcome:
    cap = executor.output_kb * 1024
    with TemporaryFile() as rules, TemporaryFile() as printed, TemporaryFile() as reply:
        rules.write(_seccomp_filter())
        rules.seek(0)
        caps = {"seconds": executor.seconds, "memory": executor.memory_mb * 2**20, "output": cap}
        try:
            code = subprocess.run(
                [command[0], "--seccomp", str(rules.fileno()), *command[1:]],
                input=json.dumps(program.model_dump() | caps | {"reply": reply.fileno()}).encode(),
                stdout=printed,
                stderr=printed,
                env={},
                pass_fds=(rules.fileno(), reply.fileno()),
                timeout=5 + _PATIENCE * executor.seconds,
            ).returncode
        except subprocess.TimeoutExpired:
            code = 128 + signal.SIGKILL
        reply.seek(0)
        written = reply.read()
        if not written:
            printed.seek(0)
            cause = printed.read(300).decode(errors="replace").strip() or "it timed out"
            raise InputError(f"bubblewrap could not start Python, so no code was run: {cause}")

    text = written.removeprefix(confined.STARTED).decode(errors="replace")
    status, _, value = text.partition(" ")
    if code in (128 + signal.SIGKILL, 128 + signal.SIGXCPU):
        return Outcome("time")
    if status not in get_args(Status):
        return Outcome("error", "SystemExit")
    return Outcome(cast(Status, status), value[:-1]) if value[-1:] == "\n" else Outcome("output")


def _seccomp_filter() -> bytes:
    """Classic BPF, in which an instruction is (code, skip if true, skip if false, operand)."""
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    allow, deny = (give, 0, 0, 0x7FFF0000), (give, 0, 0, 0x00050000 | errno.EPERM)
    machine, calls = _DENIED[platform.machine()]
    program = [(load, 0, 0, 4), (if_equal, 1, 0, machine), deny, (load, 0, 0, 0)]
    program += [(if_at_least, 0, 1, 0x40000000), deny]  # the x32 numbers of the same calls
    for call in calls:
        program += [(if_equal, 0, 1, call), deny]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, allow])
