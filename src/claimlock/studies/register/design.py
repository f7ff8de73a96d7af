"""The schema of a register study's design."""

from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from claimlock.records import Record
from claimlock.registration.fields import Listed, Share
from claimlock.registration.schema import Name

from .cells import Architecture, Language, Methods, Schedule


class Thresholds(Record):
    """The least that a seed must score. Register is scored where the content is right."""

    iid_content: Share
    iid_register: Share
    compositional_content: Share
    compositional_register: Share
    lexical_content: Share


class Decision(Record):
    """What a seed must show for each verdict."""

    #: A separable family: full-rank probes beat rank one by this, with an interval above zero...
    family_gap: Share
    #: ...and each dimension flips this often, beating every random direction...
    min_flip: Share
    #: ...while no other flips more often than this.
    max_spill: Share
    #: One direction: rank one is within this of full rank, and moves each dimension by `min_flip`.
    dial_gap: Share
    #: Both verdicts need the content to survive this often.
    min_content: Share
    resamples: int = Field(ge=100)


class Design(Record):
    #: Each arm trains every seed on its own corpus. Its name starts the names of its estimates.
    arms: dict[Name, Language] = Field(min_length=1)
    architecture: Architecture
    schedule: Schedule
    seeds: Listed[NonNegativeInt]
    seeds_needed: PositiveInt
    thresholds: Thresholds
    #: A rate over fewer rows than this is flagged.
    small_denominator: PositiveInt
    methods: Methods
    decision: Decision

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not len(self.seeds) / 2 < self.seeds_needed <= len(self.seeds):
            raise ValueError(f"seeds_needed must be a majority of the {len(self.seeds)} seeds")
        if self.decision.dial_gap >= self.decision.family_gap:
            raise ValueError("decision.dial_gap must be below decision.family_gap")
        deepest = 2 * self.architecture.blocks
        for site in self.methods.sites:
            if site.depth > (deepest if site.span == "response" else deepest - 2):
                raise ValueError(
                    f"methods.sites: nothing reads the {site.span} at depth {site.depth} in a "
                    f"model of {self.architecture.blocks} blocks"
                )
        return self
