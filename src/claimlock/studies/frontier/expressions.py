"""Between text and SymPy, within limits. SymPy's parser calls `eval`, so all text is checked."""

import ast
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NoReturn

import sympy
from sympy import Expr
from sympy.printing.str import StrPrinter

MAX_LENGTH = 50_000
MAX_NESTING = 200
#: Functions within functions, on which SymPy soon takes minutes.
MAX_CALLS = 10
#: The most that the exponents on one term may multiply to.
MAX_POWER = 100

_FUNCTIONS = ("sin", "cos", "tan", "cot", "sec", "csc")
_NAMESPACE = {
    name: getattr(sympy, name) for name in ("Add", "Mul", "Pow", "Integer", "Symbol", *_FUNCTIONS)
}
_GRAMMAR = f"use whole numbers, one-letter symbols, + - * / **, and {', '.join(_FUNCTIONS)}"


class OutOfTime(BaseException):
    """Not an `Exception`, which SymPy would catch in places and carry on."""


class Printer(StrPrinter):  # type: ignore[misc]
    """`str`, with the same order of terms in every process.

    SymPy orders terms by their powers of each base, and lists bases that print alike (a parsed
    denominator and an evaluated one) as a set does, which varies with Python's hash seed. Sites
    are found by position, so that would change the moves.
    """

    def _as_ordered_terms(self, expr: Expr, order: None = None) -> Any:
        if len(expr.args) == 2 and any(term.is_Number for term in expr.args):
            return expr.as_ordered_terms()
        terms, bases = expr.as_terms()
        keys = [base.sort_key() for base in bases]
        ranks = list(range(len(bases)))
        if any(first == second for first, second in pairwise(keys)):
            ranks.sort(key=lambda i: (keys[i], sympy.srepr(bases[i], order="none")))
        ordered = sorted(terms, key=lambda term: ([-term[1][1][i] for i in ranks], term[1][0]))
        return [term for term, _ in ordered]


def parse(text: str, *, evaluate: bool = False) -> Expr:
    check(text)
    return sympy.parse_expr(text, global_dict=dict(_NAMESPACE), evaluate=evaluate)


def check(text: str) -> None:
    """Raise `ValueError` unless the text is plain arithmetic and trigonometry."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has over {MAX_LENGTH} characters")
    if stray := re.search(r"[^a-z0-9+\-*/() ]", text):
        raise ValueError(f"it contains {stray[0]!r}; {_GRAMMAR}")
    try:
        tree = ast.parse(text, mode="eval")
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("it is not an expression; check its brackets and operators") from error
    _check_node(tree.body, depth=0, calls=0, power=1)


def _check_node(node: ast.expr, *, depth: int, calls: int, power: int) -> None:
    if depth > MAX_NESTING:
        raise ValueError(f"it nests or chains over {MAX_NESTING} operations")
    parts = []
    match node:
        case ast.Constant(value=int()):
            pass
        case ast.Name(id=name) if len(name) == 1:
            pass
        case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
            parts = [operand]
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), left=left, right=right):
            parts = [left, right]
        case ast.BinOp(op=ast.Pow(), left=base, right=exponent):
            digits = ast.unparse(exponent).removeprefix("-")
            if not digits.isdigit() or (power := power * max(int(digits), 1)) > MAX_POWER:
                raise ValueError(f"its powers must be whole numbers of at most {MAX_POWER}")
            parts = [base]
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            if (calls := calls + 1) > MAX_CALLS:
                raise ValueError(f"it nests over {MAX_CALLS} functions")
            parts = [argument]
        case _:
            raise ValueError(f"'{ast.unparse(node):.40}' is not allowed; {_GRAMMAR}")
    for part in parts:
        _check_node(part, depth=depth + 1, calls=calls, power=power)


def equal(first: str, second: str) -> bool:
    """Whether two expressions are provably the same function."""
    difference = parse(first, evaluate=True) - parse(second, evaluate=True)
    return bool(sympy.cancel(difference) == 0 or sympy.simplify(difference) == 0)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` after this much CPU time, so that a busy machine changes no result."""

    def interrupt(*_: object) -> NoReturn:
        raise OutOfTime

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    # It repeats, as Python drops an exception that lands in a finalizer or a collector's callback.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)
    try:
        yield
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)  # or a first signal could cut `finally` short
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
