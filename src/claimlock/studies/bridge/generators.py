"""Generated records, easy enough for models of a few hundred million parameters.

Each has a `gold`, and a `prompt` that a registration's template may use or replace.
"""

import operator
from collections.abc import Callable
from random import Random
from typing import Any

from .cells import Items

Fields = dict[str, Any]

_NAMES = ("Ann", "Ben", "Eve", "Joe", "Kim", "Max", "Sam", "Tom")
_THINGS = ("pens", "cups", "hats", "eggs", "books", "keys", "coins", "cards")
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "=": lambda _, operand: operand,
}

#: A function's name, its docstring, a body, and what that body computes from x and n.
_FUNCTIONS: tuple[tuple[str, str, str, Callable[[int, int], object]], ...] = (
    ("add", "x plus {n}", "x + {n}", operator.add),
    ("subtract", "x minus {n}", "x - {n}", operator.sub),
    ("multiply", "x times {n}", "x * {n}", operator.mul),
    ("divide", "x divided by {n}", "x / {n}", operator.truediv),
    ("remainder", "x modulo {n}", "x % {n}", operator.mod),
    ("power", "x to the power {n}", "x ** {n}", operator.pow),
    ("larger", "the larger of x and {n}", "max(x, {n})", max),
    ("smaller", "the smaller of x and {n}", "min(x, {n})", min),
)

_CATEGORIES = {
    "animal": "dog cat horse cow pig sheep lion tiger bear wolf fox rabbit mouse deer goat monkey",
    "food": "bread cheese rice soup cake pizza pasta butter salad pie honey bacon beans jam corn",
    "color": "red blue green yellow purple pink brown black white gray violet crimson beige teal",
    "country": "France Spain Italy China Japan India Brazil Egypt Canada Mexico Kenya Peru Norway",
    "clothing": "shirt coat hat dress skirt jacket scarf sweater jeans gloves socks boots vest tie",
    "vehicle": "car bus truck train boat bicycle van taxi ship plane tractor tram jeep scooter",
}


def sums(rng: Random, items: Items, modulus: int) -> Fields:
    """A word problem of one step."""
    name, things = rng.choice(_NAMES), rng.choice(_THINGS)
    change = rng.randint(1, 3)
    verb, sign = rng.choice([("gets", 1), ("loses", -1)])
    start = rng.randint(1, 6) + (change if sign < 0 else 0)
    return {
        "prompt": f"{name} has {start} {things} and {verb} {change}.",
        "sum": f"{start} {'+' if sign > 0 else '-'} {change}",
        "gold": start + sign * change,
    }


def register(rng: Random, items: Items, modulus: int) -> Fields:
    """Operations on one or more registers, each reduced by the modulus. One register is read."""
    names = "xyz"[: items.registers]
    values = {name: rng.randrange(modulus) for name in names}
    start, statements, steps = values["x"], [f"{name} = {values[name]}" for name in names], []
    for _ in range(items.operations):
        name, symbol = rng.choice(names), rng.choice(items.operators)
        operand = rng.randrange(0 if symbol == "=" else 1, modulus)
        values[name] = _OPERATORS[symbol](values[name], operand) % modulus
        statements.append(f"{name} {symbol.strip('=')}= {operand}")
        steps.append(f"{symbol}{operand}")
    read = rng.choice(names)
    fields = {"prompt": f"{'; '.join(statements)}; {read} ==", "gold": values[read]}
    return fields | ({"start": start, "operations": ", ".join(steps)} if len(names) == 1 else {})


def functions(rng: Random, items: Items, modulus: int) -> Fields:
    """A function that lacks only the expression that it returns."""
    name, docstring, body, function = rng.choice(_FUNCTIONS)
    n, x = rng.randint(2, 9 if name == "power" else 99), rng.randint(2, 99)
    return {
        "prompt": f"def {name}(x):\n    # {docstring.format(n=n)}\n    return",
        "call": f"{name}({x})",
        "solution": body.format(n=n),
        "gold": repr(function(x, n)),
    }


def categories(rng: Random, items: Items, modulus: int) -> Fields:
    """Two words of one category."""
    label = rng.choice(list(_CATEGORIES))
    return {"prompt": ", ".join(rng.sample(_CATEGORIES[label].split(), 2)), "gold": label}


GENERATORS = {f.__name__: f for f in (sums, register, functions, categories)}
