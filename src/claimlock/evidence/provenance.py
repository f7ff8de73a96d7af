"""What is recorded about a measurement without being part of its key."""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

from claimlock import layout
from claimlock.evidence.code import code_text
from claimlock.records import Scalar, Sealed, to_json, write_whole

_LIBRARIES = (
    "claimlock",
    "numpy",
    "pandas",
    "scipy",
    "sympy",
    "tokenizers",
    "torch",
    "transformers",
)


class CodeCopy(Sealed):
    """The measuring code behind a digest, by module."""

    modules: dict[str, str]


def environment() -> dict[str, Scalar]:
    """The platform, and the version of each numerical library that this process has imported."""
    libraries = {name: version(name) for name in _LIBRARIES if name in sys.modules}
    system = f"{platform.system()} {platform.machine()}"
    return {"python": platform.python_version(), "platform": system, **libraries}


def code_file(code: str) -> Path:
    return layout.STORE / "code" / f"{code}.json"


def keep_copy_of_code(module: str, code: str) -> None:
    if not code_file(code).exists():
        write_whole(code_file(code), to_json(CodeCopy(modules=code_text(module)).sealed()))
