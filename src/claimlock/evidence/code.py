"""Digests of code: a module and all that it imports from its project, without running any of it.

Comments, docstrings and formatting do not count. Libraries are recorded by version instead.
Wherever a module is named here, several may be joined with `+`.
"""

import ast
import contextlib
import hashlib
import os
from collections.abc import Iterator
from functools import cache
from importlib.util import cache_from_source, find_spec, resolve_name
from pathlib import Path

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence.memo import remembered
from claimlock.records import digest

#: Code that stores and moves results, and cannot change one.
_PLUMBING = tuple(
    f"claimlock.{name}."
    for name in ("chain", "errors", "evidence", "layout", "records", "registration", "study")
)
_NOT_PLUMBING = ("claimlock.evidence.json_lines", "claimlock.evidence.tables")


def code_digest(module: str) -> str:
    return digest(module_digests(module))


def module_digests(module: str) -> dict[str, str]:
    """The digest of each module that `code_digest` covers."""
    return {name: _summary(name, path)[0] for name, path in code_files(module).items()}


def code_text(module: str) -> dict[str, str]:
    """The source of everything that `code_digest` covers, by module."""
    return {name: path.read_text("utf-8") for name, path in code_files(module).items()}


def code_files(module: str) -> dict[str, Path]:
    """The files that `code_digest` covers, by module. The project's own have relative paths."""
    found: dict[str, Path] = {}
    tried: set[str] = set()
    waiting = module.split("+")
    packages = {"claimlock", *(name.partition(".")[0] for name in waiting)}
    while waiting:
        name = waiting.pop()
        plumbing = f"{name}.".startswith(_PLUMBING) and name not in _NOT_PLUMBING
        if name not in tried and not plumbing and (path := _path(name, packages)):
            found[name] = path
            waiting += _summary(name, path)[1]
        tried.add(name)
    return dict(sorted(found.items()))


def drop_stale_bytecode(module: str) -> None:
    """Python runs old bytecode after an edit that keeps a file's size and modification time."""
    for path in code_files(module).values():
        compiled = Path(cache_from_source(str(path)))
        with contextlib.suppress(OSError):
            if compiled.stat().st_mtime_ns < path.stat().st_ctime_ns:
                compiled.unlink()


def _path(module: str, packages: set[str]) -> Path | None:
    """A module's file, if it is among the project's studies or in one of these packages."""
    package = module.partition(".")[0]
    roots = [] if package == "claimlock" else [str(layout.OWN_STUDIES)]
    if package in packages and (spec := find_spec(package)):
        roots += map(os.path.dirname, spec.submodule_search_locations or ())
    for root in roots:
        stem = f"{root}/{module.replace('.', '/')}"
        # Most names are of libraries or functions, and a `Path` for each would slow every audit.
        for path in filter(os.path.isfile, (f"{stem}/__init__.py", f"{stem}.py")):
            return Path(path)
    return None


def _summary(module: str, path: Path) -> tuple[str, list[str]]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    try:
        return _summarise(path.read_bytes(), package)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from error


@cache
def _summarise(source: bytes, package: str) -> tuple[str, list[str]]:
    """The digest of the source in normal form, and the names that it may import as modules."""

    def compute() -> tuple[str, list[str]]:
        tree = _Essentials().visit(ast.parse(source))
        return digest(_outline(tree)), sorted(set(_imports(tree, package)))

    return remembered("outlines", [hashlib.sha256(source).hexdigest(), package], compute)


def _outline(node: object) -> object:
    """A syntax tree as JSON. `ast.dump` and `ast.unparse` differ between versions of Python."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = {k: _outline(v) for k, v in ast.iter_fields(node) if v is not None and v != []}
        fields.pop("is_lazy", None)  # when a module loads changes no result
        return [type(node).__name__, fields]
    return [_outline(item) for item in node] if isinstance(node, list) else node


class _Essentials(ast.NodeTransformer):
    """Drops docstrings, and imports that only a type checker follows."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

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
