"""Digests of code: a module and all that it imports from its project, without running any of it.

Comments, docstrings and formatting do not count. Libraries are recorded by version instead.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from claimlock.evidence.memo import remembered
from claimlock.records import digest

#: Code that stores and moves results, and cannot change one.
_PLUMBING = tuple(
    f"claimlock.{name}."
    for name in ("chain", "errors", "evidence", "layout", "records", "registration", "study")
)


def code_digest(module: str) -> str:
    return digest({name: _summary(name)[0] for name in _closure(module)})


def code_text(module: str) -> dict[str, str]:
    """The source of everything that `code_digest` covers, by module."""
    return {name: _path(name).read_text("utf-8") for name in sorted(_closure(module))}


def _closure(module: str) -> set[str]:
    packages = {"claimlock", module.partition(".")[0]}
    found: set[str] = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        ours = name.partition(".")[0] in packages and not f"{name}.".startswith(_PLUMBING)
        if ours and name not in found and _path(name).is_file():
            found.add(name)
            waiting += _summary(name)[1]
    return found


def _path(module: str) -> Path:
    top, *parts = module.split(".")
    spec = find_spec(top)
    folders = spec.submodule_search_locations if spec else None
    stem = Path(next(iter(folders or [top])), *parts)
    return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")


def _summary(module: str) -> tuple[str, list[str]]:
    path = _path(module)
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return _summarise(path.read_bytes(), package)


@cache
def _summarise(source: bytes, package: str) -> tuple[str, list[str]]:
    """The digest of the source in normal form, and the names that it may import as modules."""

    def compute() -> tuple[str, list[str]]:
        tree = _Essentials().visit(ast.parse(source))
        return digest(ast.unparse(tree)), sorted(set(_imports(tree, package)))

    key = [hashlib.sha256(source).hexdigest(), package, sys.version]
    return remembered("code", key, compute)


class _Essentials(ast.NodeTransformer):
    """Drops docstrings, and imports that only a type checker follows."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        if isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING":
            return node.orelse
        return self.generic_visit(node)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)
