"""What `precision: auto` came to for a set of weights."""

from pathlib import Path
from typing import Literal

from claimlock import layout
from claimlock.records import Sealed


class PrecisionChoice(Sealed):
    precision: Literal["float32", "bfloat16"]
    #: The share of the probe's choices that bfloat16 left alone; None where the hardware lacks it.
    agreement: float | None


def choice_file(weights: str) -> Path:
    return layout.STORE / "precision" / f"{weights}.json"
