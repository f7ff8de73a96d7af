"""A shape's items: records drawn, rendered as prompts, and stored beside their right answers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import pandas as pd

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench, Measured

from ..cells import Classes, Items, ItemSet
from ..classes import as_gold, class_names, class_of
from ..generators import GENERATORS, Fields
from ..item_files import read_records

#: A generator gets this many draws for each item, to find distinct ones of every class.
_DRAWS = 200


@dataclass(frozen=True)
class Item:
    question: str
    gold: str
    #: For code: the expression whose value is the answer.
    call: str
    #: What follows the question where it serves as an example.
    solution: str


def build(cells: list[ItemSet], bench: Bench) -> Iterator[tuple[ItemSet, Measured]]:
    for cell in cells:
        shots, items = draw_items(cell.items, cell.classes, cell.seed)
        examples = "".join(f"{shot.question} {shot.solution}\n\n" for shot in shots)
        rows = pd.DataFrame(map(vars, items)).drop(columns="solution").assign(examples=examples)
        yield cell, {"rows": rows.reset_index(names="item")}


def draw_items(items: Items, classes: Classes, seed: int) -> tuple[list[Item], list[Item]]:
    """The examples, and the items. No question occurs twice, so none is in both halves."""
    rng = Random(seed)
    pool = _candidates(items, classes, rng)
    if items.file and items.draw != "first":
        listed = list(pool)
        pool = iter(rng.sample(listed, len(listed)))
    shots = _take(pool, items.shots, classes, balanced=items.draw == "balanced")
    if items.count is None:
        drawn = list(pool)
    else:
        drawn = _take(pool, items.count, classes, balanced=items.draw == "balanced")
    if len(drawn) < (items.count or 1):
        source = items.file.id if items.file else f"The generator '{items.generator}'"
        raise InputError(
            f"{source} gives {len(drawn)} distinct items that suit the shape"
            + (f", not {items.count}. Lower 'count'." if drawn else ". Check 'gold' and 'labels'.")
        )
    return shots, drawn


def _take(pool: Iterator[Item], count: int, classes: Classes, *, balanced: bool) -> list[Item]:
    names = class_names(classes)
    room = Counter(names[i % len(names)] for i in range(count))
    taken: list[Item] = []
    while len(taken) < count and (item := next(pool, None)):
        if not balanced or room[name := class_of(item.gold, classes)] > 0:
            taken.append(item)
            room.subtract([name] if balanced else [])
    return taken


def _candidates(items: Items, classes: Classes, rng: Random) -> Iterator[Item]:
    if items.file:
        records = read_records(items.file.fetch(), items, classes)
    else:
        generate = GENERATORS[str(items.generator)]
        draws = range(_DRAWS * ((items.count or 0) + items.shots))
        records = ((draw, generate(rng, items, classes.modulus or 2)) for draw in draws)
    seen: dict[str, tuple[int, str]] = {}
    for row, fields in records:
        where = f"{items.file.id}, row {row}" if items.file else f"generator '{items.generator}'"
        if item := _render(fields, items, classes, where):
            first, gold = seen.setdefault(item.question, (row, item.gold))
            if first == row:
                yield item
            elif items.file and not item.call and gold != item.gold:
                raise InputError(
                    f"{items.file.id}, rows {first}, {row}: one prompt has the golds '{gold}' and "
                    f"'{item.gold}'. Keep one."
                )


def _render(fields: Fields, items: Items, classes: Classes, where: str) -> Item | None:
    fields = {name: "" if value is None else value for name, value in fields.items()}
    try:
        question = items.prompt.format_map(fields)
        given = str(fields[items.gold]).strip()
        call = str(fields["call"]) if classes.kind == "code" else ""
    except KeyError as error:
        known = ", ".join(fields)
        raise InputError(f"{where}: there is no field {error}. There are: {known}.") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{where}: the 'prompt' template does not fit: {error}.") from error
    if not (given and any(str(fields.get(name, question)).strip() for name in items.fields)):
        raise InputError(f"{where}: its prompt or its '{items.gold}' is empty.")
    if gold := as_gold(given, classes):
        return Item(question, gold, call, str(fields.get("solution") or gold))
    if classes.kind == "classification":
        return None
    expected = "a Python literal" if classes.kind == "code" else "an integer"
    raise InputError(f"{where}: '{items.gold}' must be {expected}, not {given!r:.60}.")
