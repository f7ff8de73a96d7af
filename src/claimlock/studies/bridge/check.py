"""Refusing a design whose items or executor will not do, before any model is asked."""

from claimlock.errors import InputError

from .cells import Program
from .design import Design
from .measure.execution import run_programs
from .measure.items import draw_items


def check(design: Design) -> None:
    for name, shape in design.shapes.items():
        try:
            draw_items(shape.items, shape.classes, design.item_seed)
        except InputError as error:
            raise InputError(f"design.shapes.{name}.items: {error}") from error
    if any(shape.kind == "code" for shape in design.shapes.values()):
        [outcome] = run_programs([Program(source="", call="1 + 1")], design.executor)
        if outcome.value != "2":
            raise InputError(f"design.executor: '1 + 1' ends in '{outcome.status}' here.")
