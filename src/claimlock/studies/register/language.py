"""The grammar: sentences, their tokens, and what a response says.

A sentence is `BOS context SEP target EOS`. Its register has the dimensions L (formal), D (indirect)
and M (mitigated) in a request, and L and E (hedged) in an assertion.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from .cells import Language

DIMENSIONS = "LDME"
#: The dimensions of each act, in the order of a register's bits.
ACTS = {"REQ": "LDM", "AST": "LE"}
MARKERS = {"D": "IND", "M": "MIT", "E": "HDG"}
#: A content's three forms, by the token that asks for each in familiarisation.
FORMS = {"VAR0": "informal", "VAR1": "formal", "FIXED": "fixed"}
#: The position of a sentence's first control token, after BOS, the act, two roles and the content.
FIRST_CONTROL = 5


@dataclass(frozen=True, order=True)
class Sentence:
    content: int
    #: The speaker's rank and the addressee's, as two digits. They never affect the target.
    pair: int
    #: One character for each dimension of the act: 0, 1, or - where a neutral bridge leaves it out.
    register: str
    act: str

    def bit(self, dimension: str) -> int | None:
        """None where the dimension does not apply."""
        value = dict(zip(ACTS[self.act], self.register, strict=True)).get(dimension, "-")
        return None if value == "-" else int(value)

    def flipped(self, dimension: str) -> Sentence:
        """The other half of its minimal pair."""
        bits, at = list(self.register), ACTS[self.act].index(dimension)
        bits[at] = "1" if bits[at] == "0" else "0"
        return replace(self, register="".join(bits))

    def controls(self, language: Language) -> list[str]:
        return control_tokens(language, self.act, self.register)

    def prompt(self, language: Language) -> list[str]:
        roles = [f"R{rank}" for rank in str(self.pair)]
        return ["BOS", self.act, *roles, f"C{self.content:02}", *self.controls(language), "SEP"]

    def target(self) -> list[str]:
        markers = [marker for dimension, marker in MARKERS.items() if self.bit(dimension)]
        return [*markers, *_ordered_forms(self.act, self.content, formal=self.bit("L") == 1), "EOS"]


def registers(act: str) -> list[str]:
    return ["".join(bits) for bits in product("01", repeat=len(ACTS[act]))]


def contents(language: Language, act: str) -> range:
    """Requests are numbered first."""
    first = 1 + list(ACTS).index(act) * language.contents_per_act
    return range(first, first + language.contents_per_act)


def form(content: int, variant: str) -> str:
    return f"{variant}{content:02}"


def control_tokens(language: Language, act: str, register: str) -> list[str]:
    """`LD1` says that L xor D is 1. `K2` is the opaque token of the assertion register 10."""
    parities = language.request_controls if act == "REQ" else language.assertion_controls
    if parities == "opaque":
        return [f"{'Q' if act == 'REQ' else 'K'}{int(register, 2)}"]
    bits = dict(zip(ACTS[act], register, strict=True))
    values = {parity: [bits[dimension] for dimension in parity] for parity in parities}
    return ["NA" if "-" in values[p] else f"{p}{values[p].count('1') % 2}" for p in parities]


def vocabulary(language: Language, form_offsets: Sequence[int]) -> list[str]:
    """Every token, in the order of its id."""
    numbers = range(1, 2 * language.contents_per_act + 1)
    forms = [form(content, variant) for content in numbers for variant in FORMS.values()]
    return [
        *("PAD", "BOS", "SEP", "EOS", *ACTS, "LEX", *FORMS, "R1", "R2", "R3"),
        *(f"C{content:02}" for content in numbers),
        *dict.fromkeys(_all_controls(language)),
        *MARKERS.values(),
        *(token for _, token in sorted(zip(form_offsets, forms, strict=True))),
    ]


@dataclass(frozen=True)
class Reading:
    """What a response says, whatever register was asked for."""

    #: It holds exactly two forms, and both belong to the prompted content.
    content_kept: bool
    #: It holds one form alone, of the prompted content: the meaning is right, but it stops early.
    stopped_early: bool
    #: The dimensions in the order of `DIMENSIONS`. L is -1 if the forms fit neither of its values.
    bits: tuple[int, ...]


def read(response: Sequence[str], act: str, content: int) -> Reading:
    forms = [token for token in response if token.startswith(tuple(FORMS.values()))]
    own = {form(content, variant) for variant in FORMS.values()}
    orders = [_ordered_forms(act, content, formal=formal) for formal in (False, True)]
    formal = orders.index(forms) if forms in orders else -1
    marked = [int(marker in response) for marker in MARKERS.values()]
    right = own.issuperset(forms)
    return Reading(right and len(forms) == 2, right and len(forms) == 1, (formal, *marked))


def _ordered_forms(act: str, content: int, *, formal: bool) -> list[str]:
    forms = [form(content, "formal" if formal else "informal"), form(content, "fixed")]
    return forms if act == "REQ" else forms[::-1]


def _all_controls(language: Language) -> Iterator[str]:
    for act in reversed(ACTS):
        codes = [control_tokens(language, act, register) for register in registers(act)]
        for slot in zip(*codes, strict=True):
            yield from sorted(set(slot))
    if language.bridges == "neutral":
        yield "NA"
