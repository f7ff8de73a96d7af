"""The names of conditions, and the two hypotheses that compare them."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

from .cells import Band, Operator

BASELINE = "none"
#: With the baseline and three draws of each random one, these make eleven.
MAIN_CONDITIONS = (
    "ablate_high_medium",
    "ablate_high_strong",
    "ablate_low_medium",
    "ablate_low_strong",
    "random_medium",
    "random_strong",
)
STRONG_CONDITIONS = tuple(name for name in MAIN_CONDITIONS if name.endswith("strong"))
_WHOLE: dict[str, tuple[Operator, Band]] = {
    "unrotate_all": ("unrotate", "all"),
    "each_pair": ("ablate", "each"),
}
_GRADED = re.compile(
    r"(?:(ablate|unrotate|matched|dct)_(high|low)|(?:(unrotate|dct)_)?random)_(medium|strong)"
)


@dataclass(frozen=True)
class Condition:
    operator: Operator
    band: Band
    severity: str = ""

    @property
    def is_drawn(self) -> bool:
        """Whether it is a control that picks its pairs at random, once for each draw."""
        return self.band == "random" or self.operator == "matched"


@cache
def parse_condition(name: str) -> Condition:
    if name in _WHOLE:
        return Condition(*_WHOLE[name])
    if not (match := _GRADED.fullmatch(name)):
        raise ValueError(
            f"no condition is called '{name}'. They are written as ablate_high_strong, "
            "random_medium, unrotate_low_strong, matched_low_strong, dct_high_medium, "
            "dct_random_strong, unrotate_all and each_pair"
        )
    operator = cast(Operator, match[1] or match[3] or "ablate")
    return Condition(operator, cast(Band, match[2] or "random"), match[4])


@dataclass(frozen=True)
class Hypothesis:
    """Ablating `band` hurts one class of tasks more than the other."""

    name: str
    band: Literal["high", "low"]
    hurts: str
    spares: str

    @property
    def condition(self) -> str:
        return f"ablate_{self.band}_strong"


HYPOTHESES = (Hypothesis("h1", "high", "short", "long"), Hypothesis("h2", "low", "long", "short"))
