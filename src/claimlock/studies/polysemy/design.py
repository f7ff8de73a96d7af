"""The design of a polysemy audit."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, PositiveInt, StringConstraints, model_validator

from claimlock.errors import suggest
from claimlock.evidence.cell import Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record
from claimlock.registration.fields import Share

from .cells import Sample, Scoring, Template, Zone

#: The name of the pilot that waits behind the stop rule.
COVERAGE = "coverage"

Word = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Cutoffs = Annotated[tuple[FiniteFloat, ...], Field(min_length=1, max_length=12)]
Templates = Annotated[tuple[Template, ...], Field(min_length=1)]
Class = Literal["promiscuous", "polysemantic", "monosemantic", "borderline"]
Version = Literal["v1", "v2"]


class PilotDesign(Sample):
    #: Earlier pilots whose pairs this one leaves out.
    excludes: tuple[Word, ...] = ()

    @property
    def sample(self) -> Sample:
        return Sample(**{name: getattr(self, name) for name in Sample.model_fields})


class AuditedPilot(PilotDesign):
    name: Word


class Labelling(Record):
    #: How many of a neuron's output tokens can match a target.
    outputs: PositiveInt
    min_hits: PositiveInt
    #: A label's share of its feature's hits must be above this.
    min_confidence: Share
    #: M3: a stable label has this many hits, on subjects from this many synsets.
    stable_hits: PositiveInt
    stable_synsets: PositiveInt
    #: Subjects that have no synset count as distinct if their bigram similarity is below this.
    ngram_similarity: Share
    #: The fewest new labels that put a pilot on each branch.
    branches: dict[str, int]


class Luck(Record):
    #: Of each of the two nulls.
    permutations: int = Field(ge=1, le=10_000)
    fdr: Share
    #: The most held-out subjects for each label.
    held_out: PositiveInt


class Anchor(Record):
    """A feature of known class: one of the model's, by name, or one planted here in full."""

    expected: Class
    feature: Annotated[str, StringConstraints(pattern=r"^L\d+_F\d+$")] | None = None
    outputs: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_named_or_planted(self) -> Self:
        if not (self.feature is None) == bool(self.outputs) == bool(self.entities):
            raise ValueError("an anchor needs either 'feature', or both 'outputs' and 'entities'")
        return self


class RulesV1(Record):
    """The cutoffs to try. R and D are searched twice: as R0 and D0, and as R1 and D1."""

    non_words: tuple[str, ...]
    R: Cutoffs
    D: Cutoffs
    B: Cutoffs


class RulesV2(Record):
    E0: Cutoffs
    E1: Cutoffs
    D: Cutoffs
    N: Cutoffs
    R1: Cutoffs
    B: Cutoffs


class Audit(Record):
    #: Both versions are reported; the claims rest on this one.
    judged_by: Version
    non_words: tuple[str, ...]
    most_entities: PositiveInt
    anchors: tuple[Anchor, ...] = Field(min_length=1)
    v1: RulesV1
    v2: RulesV2


class Verbs(Record):
    """P3 compares the hits of these relations in the pilots' layers with those in `zone`."""

    relations: tuple[str, ...]
    zone: Zone


class Probe(Record):
    """Prompts that ask for a relation, for another one, and for neither."""

    relation: str
    matching: Templates
    other: Templates
    irrelevant: Templates


class Selectivity(Record):
    #: `selection_bar` divides by the score that the median subject's last selected neuron has.
    unit: Literal["raw", "selection_bar"]
    entities: PositiveInt
    zones: dict[Word, Zone]
    probes: dict[Word, Probe]
    #: The least ratio of matching to irrelevant scores that earns each description.
    context: dict[str, FiniteFloat]


class Design(Record):
    model: Model
    precision: Precision = "float32"
    seed: int
    resamples: int = Field(ge=100, le=100_000)
    #: Gives synsets to pairs that lack them, and the links behind the measure of meaning.
    lexicon: DataFile
    scoring: Scoring
    labelling: Labelling
    #: The layers that the audited pilots scan, and in which every pilot's labels are counted.
    zone: Zone
    #: The audited pilots, in the order in which their labels count as new.
    pilots: tuple[AuditedPilot, ...] = Field(min_length=1)
    #: Scans every layer.
    coverage: PilotDesign
    luck: Luck
    audit: Audit
    verbs: Verbs
    selectivity: Selectivity

    @property
    def audited(self) -> dict[str, PilotDesign]:
        return {pilot.name: pilot for pilot in self.pilots}

    @property
    def all_pilots(self) -> dict[str, PilotDesign]:
        return {**self.audited, COVERAGE: self.coverage}

    def zone_of(self, pilot: str) -> Zone:
        return (0.0, 1.0) if pilot == COVERAGE else self.zone

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        if len(self.all_pilots) <= len(self.pilots):
            raise ValueError(f"pilots: each needs a name of its own, other than '{COVERAGE}'")
        earlier: list[str] = []
        for name, pilot in self.all_pilots.items():
            if len(pilot.sizes) < len(pilot.relations):
                raise ValueError(f"{name}.relations: a relation is listed twice. Keep one")
            for other in pilot.excludes:
                if other not in earlier:
                    hint = suggest(other, earlier)
                    raise ValueError(f"{name}.excludes: '{other}' is no earlier pilot. {hint}")
                if missing := set(self.audited[other].excludes):
                    raise ValueError(
                        f"{name}.excludes: '{other}' itself excludes '{min(missing)}'. "
                        "Exclude only pilots that exclude none"
                    )
            earlier.append(name)
        known = {relation for pilot in self.all_pilots.values() for relation in pilot.sizes}
        named = [("verbs.relations", relation) for relation in self.verbs.relations]
        named += [
            (f"selectivity.probes.{k}", p.relation) for k, p in self.selectivity.probes.items()
        ]
        for field, relation in named:
            if relation not in known:
                hint = suggest(relation, known)
                raise ValueError(f"{field}: no pilot samples the relation '{relation}'. {hint}")
        return self
