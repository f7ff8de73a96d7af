"""What an analysis returns: named estimates, and the tables and documents behind them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import field_validator
lazy import pandas as pd

from claimlock.records import Record, Scalar, plain

#: For the fields of a dataclass, which would import pandas to evaluate `pd.DataFrame`.
type Table = pd.DataFrame


class Estimate(Record):
    """A value with its 95% interval. Where there is no value, `note` says why."""

    value: Scalar
    ci: tuple[float, float] | None = None
    note: str = ""

    @field_validator("value", mode="before")
    @classmethod
    def _keeps_its_type(cls, value: object) -> Any:
        """pydantic would make floats of numpy's integers and truth values."""
        return value.item() if hasattr(value, "item") else value

    @classmethod
    def of(cls, given: Estimate | Scalar) -> Estimate:
        """With plain Python values, and None in place of NaN, so that no check can compare one."""
        if not isinstance(given, Estimate):
            return cls(value=plain(given))
        ci = plain(given.ci)
        return cls(
            value=plain(given.value), ci=ci if ci and None not in ci else None, note=given.note
        )


#: What checks refer to, by name.
Estimates = dict[str, Estimate | Scalar]


class Trivial(Record):
    """What a trivial strategy scores, beside what the model scores. Higher is better."""

    measure: str
    strategy: str
    score: float
    model: str
    model_score: float

    @property
    def matches_model(self) -> bool:
        return self.score >= self.model_score


@dataclass(frozen=True)
class Findings:
    #: Leave out, or give NaN for, what could not be measured.
    estimates: Mapping[str, Estimate | Scalar] = field(default_factory=dict)
    #: Tidy tables for later steps and for figures.
    tables: Mapping[str, Table] = field(default_factory=dict)
    #: Records or JSON values, each written to results/NAME/KEY.json.
    documents: Mapping[str, Any] = field(default_factory=dict)
    trivial: tuple[Trivial, ...] = ()

    @property
    def measured_trivial(self) -> tuple[Trivial, ...]:
        """Without the comparisons that lack a score."""
        return tuple(row for row in self.trivial if math.isfinite(row.score + row.model_score))
