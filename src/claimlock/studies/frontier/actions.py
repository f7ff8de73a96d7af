"""Actions, written `view@path::op`, and the twelve that the policies choose among."""

import re
from dataclasses import dataclass
from functools import cache

_FORM = re.compile(
    r"(?P<view>expr|numerator|denominator|add_slice)@(?P<path>root|\d+(?:\.\d+)?)"
    r"(?:\[(?P<start>\d+):(?P<stop>\d+)\])?::(?P<op>expand|factor|cancel|together|trigsimp|apart)"
)


@dataclass(frozen=True)
class Action:
    view: str
    #: Child indices from the root, at most two.
    path: tuple[int, ...]
    #: The adjacent summands that an `add_slice` takes.
    summands: range
    op: str

    @staticmethod
    @cache
    def read(text: str) -> Action:
        if match := _FORM.fullmatch(text):
            view, op = match["view"], match["op"]
            summands = range(int(match["start"] or 0), int(match["stop"] or 0))
            fits = len(summands) in (2, 3) if view == "add_slice" else match["start"] is None
            if fits and (view in ("expr", "add_slice") or op not in ("together", "apart")):
                path = tuple(int(index) for index in re.findall(r"\d+", match["path"]))
                return Action(view, path, summands, op)
        raise ValueError(f"'{text}' is not an action such as expr@2::cancel")


#: The steps that solve each family of problems. The last family is never trained on.
GUIDED = {
    "trig_merge": ("expr@root::trigsimp", "expr@root::together", "expr@root::expand"),
    "hidden_cancel": ("numerator@root::factor", "expr@root::cancel", "expr@root::expand"),
    "apart_normalize": ("denominator@root::factor", "expr@root::apart"),
    "mixed_trig_hidden": (
        "expr@0::trigsimp",
        "add_slice@root[0:2]::together",
        "expr@1::expand",
        "numerator@2::factor",
        "expr@2::cancel",
    ),
}
ACTIONS = tuple(sorted({action for path in GUIDED.values() for action in path}))

#: Where the hidden common factor of a mixed problem sits, late on its guided path.
HIDDEN_SITES = ("expr@2", "numerator@2")
HIDDEN_CANCEL = "expr@2::cancel"


def site_of(action: str) -> str:
    return action.partition("::")[0]


def op_of(action: str) -> str:
    return action.partition("::")[2]


def at_root(action: str) -> bool:
    """Whether it rewrites the whole expression, numerator or denominator. A slice does not."""
    return site_of(action).endswith("@root")


def is_hidden(action: str) -> bool:
    return site_of(action) in HIDDEN_SITES


NON_ROOT = tuple(action for action in ACTIONS if not at_root(action))
