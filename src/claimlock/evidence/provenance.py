"""What is recorded about a measurement without being part of its key."""

import platform
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from claimlock import layout
from claimlock.evidence.code import code_text
from claimlock.records import Scalar, Sealed, to_json, write_whole
from claimlock.registration.credentials import refuse_credentials

_LIBRARIES = (
    "claimlock",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "statsmodels",
    "sympy",
    "tokenizers",
    "torch",
    "transformers",
)


class CodeCopy(Sealed):
    """The measuring code behind a digest, by module."""

    modules: dict[str, str]


def environment() -> dict[str, Scalar]:
    """The platform, and the version of each numerical library."""
    system = f"{platform.system()} {platform.machine()}"
    return {"python": platform.python_version(), "platform": system, **_versions()}


@cache
def _versions() -> dict[str, str]:
    installed = {name: next(iter(distributions(name=name)), None) for name in _LIBRARIES}
    return {name: found.version for name, found in installed.items() if found}


def code_file(code: str) -> Path:
    return layout.STORE / "code" / f"{code}.json"


def keep_copy_of_code(module: str, code: str) -> None:
    if not code_file(code).exists():
        modules = code_text(module)
        for name, text in modules.items():
            refuse_credentials(text, name)
        write_whole(code_file(code), to_json(CodeCopy(modules=modules).sealed()))
