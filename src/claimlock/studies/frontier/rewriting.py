"""Scoped rewriting: a state is a string, and an action rewrites one site of its tree."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy
from sympy import Add, Expr, Mul, Pow
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from .actions import Action
from .expressions import OutOfTime, Printer, check, equal, parse, time_limit

OPERATIONS: dict[str, Callable[[Expr], Expr]] = {
    "expand": lambda target: sympy.expand(target, trig=True),
    "factor": sympy.factor,
    "cancel": sympy.cancel,
    "together": sympy.together,
    "trigsimp": sympy.trigsimp,
    "apart": lambda target: sympy.apart(target, min(target.free_symbols, key=str)),
}


class Rewriter:
    """Moves and the goal test. Each is worked out once, and so is each operation and each parse.

    `memo` wraps whatever may be remembered; the identity gives a rewriter that remembers nothing.
    """

    def __init__(self, seconds: float, *, memo: Callable[[Any], Any] = cache) -> None:
        self.seconds = seconds
        #: The moves that ran out of time. They count as no move.
        self.timed_out: set[tuple[str, str]] = set()
        self.moves: dict[tuple[str, str], str | None] = {}
        self.keys: dict[str, str] = {}
        self._remembers = memo is cache
        self._parse, self._check, self._equal = memo(parse), memo(check), memo(equal)
        self._operate, self._evaluated = memo(self._operation), memo(_evaluated)
        printer = Printer()
        self._print = printer._print = memo(printer._print)  # so, for each subexpression too

    def step(self, state: str, action: str) -> str | None:
        """The next state, or None if the site is missing, or the operation fails or is idle."""
        if not (self._remembers and (state, action) in self.moves):
            self.moves[state, action] = self._move(state, action)
        return self.moves[state, action]

    def key(self, state: str) -> str:
        """What the goal test compares and a policy reads: the form, less order and brackets."""
        if not (self._remembers and state in self.keys):
            self.keys[state] = self._evaluated(self._reprinted(state))
        return self.keys[state]

    def reaches(self, state: str, goal: str) -> bool:
        return self.key(state) == self.key(goal)

    def verifies(self, start: str, path: Sequence[str], goal: str) -> bool:
        """Whether the path leads to the goal's form, and ends algebraically equal to its start."""
        state = start
        for action in path:
            if (child := self.step(state, action)) is None:
                return False
            state = child
        try:
            with time_limit(self.seconds):
                return self.reaches(state, goal) and self._equal(start, state)
        except OutOfTime:
            return False

    def _move(self, state: str, name: str) -> str | None:
        action = Action.read(name)
        tree = self._parse(self._reprinted(state))
        if (site := _locate(tree, action)) is None:
            return None
        target, rebuild = site
        try:
            # `apart` costs more than all else together, and starts from lowest terms anyway.
            # All the states of a problem share one or two of those, so it is seldom run.
            for op in ("cancel", "apart") if action.op == "apart" else (action.op,):
                if (target := self._operate(op, target)) is None:
                    self.timed_out.add((state, name))
                    return None
            child: str = self._print(_splice(tree, action.path, rebuild(target)))
            self._check(child)
        except Exception:  # SymPy has no one error for an operation that does not apply
            return None
        return child if child != state else None

    def _operation(self, op: str, target: Expr) -> Expr | None:
        """None if it ran out of time."""
        try:
            with time_limit(self.seconds):
                return OPERATIONS[op](target)
        except OutOfTime:
            return None

    def _reprinted(self, state: str) -> str:
        """Printing reorders terms, and the indices in an action refer to the printed order."""
        text: str = self._print(self._parse(state))
        return text


def over(numerator: Expr, denominator: Expr) -> Expr:
    return Mul(numerator, Pow(denominator, -1, evaluate=False), evaluate=False)


def _evaluated(text: str) -> str:
    return str(sympy.srepr(parse(text, evaluate=True)))


def _locate(tree: Expr, action: Action) -> tuple[Expr, Callable[[Expr], Expr]] | None:
    """What the action rewrites, and how a result becomes the node at the action's path."""
    node = tree
    for index in action.path:
        if index >= len(node.args):
            return None
        node = node.args[index]
    numerator, denominator = sympy.fraction(node)
    is_compound = node.is_Add or node.is_Mul or denominator != 1 or node.has(TrigonometricFunction)
    match action.view:
        case "expr" if is_compound or not action.path:
            return node, lambda result: result
        case "numerator" if denominator != 1:
            return numerator, lambda result: over(result, denominator)
        case "denominator" if denominator != 1:
            return denominator, lambda result: over(numerator, result)
        case "add_slice" if node.is_Add and action.summands.stop <= len(node.args):
            start, stop, terms = action.summands.start, action.summands.stop, node.args
            return (
                Add(*terms[start:stop], evaluate=False),
                lambda result: Add(*terms[:start], result, *terms[stop:], evaluate=False),
            )
    return None


def _splice(node: Expr, path: Sequence[int], replacement: Expr) -> Expr:
    if not path:
        return replacement
    parts = list(node.args)
    parts[path[0]] = _splice(parts[path[0]], path[1:], replacement)
    return node.func(*parts, evaluate=False)
