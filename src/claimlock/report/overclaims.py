"""Finding the wording in a manuscript that a claim board does not allow.

This matches phrases and looks for a negation beside them. It does not understand prose.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from claimlock.gates.board import ClaimResult
from claimlock.records import Record
from claimlock.report.boards import Current
from claimlock.report.manuscript import Sentence
from claimlock.report.wording import allowed, sentence, standing

LIMITS = (
    "This check matches phrases and does not understand prose: it misses a claim put in other "
    "words, and may flag a harmless sentence."
)

_NEGATION = r"not(?!\s+only)|no|never|neither|nor|none|cannot|without|\w+n['\u2019]t|unable|lack\w*"
#: Before a phrase in its clause, these deny it, or state it without asserting it.
_NOT_ASSERTED = re.compile(
    rf"\b(?:{_NEGATION}|fail\w*\s+to|(?:evidence|argues?)\s+against|rather\s+than|rul\w+\s+out"
    r"|whether|if|unless|would|hypothesi[sz]ed?|predict(?:s|ed)?(?=\s+that|:)|expected\s+that"
    r"|(?:states?|says|posits?)\s+that|to\s+(?:test|check|see)"
    r"|(?:reject|refut|contradict)\w*\s+(?:\w+\s+){0,2}that)\b",
    re.IGNORECASE,
)
#: "The hypothesis that X was not supported."
_DENIED_AFTER = re.compile(
    rf"\b(?:(?:{_NEGATION})\s+(?:\w+\s+){{0,2}}(?:support|confirm|show|establish|test|h[oe]ld)\w*"
    r"|unsupported|untested|false|refuted|rejected|out\s+of\s+scope)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;—]|--|,(?![^,]*,\s*that\b|\s*(?:that|or|nor)\b)|\band(?=\s+(?:we|it|this|the|our)\b|\s*$)"
    r"|\b(?:but|whereas|while|although|though|yet|however|because)\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(?:explorat|preliminar|pilot|draft|post.hoc|non.confirmatory)", re.I)
_FILLER = (
    r"(?:is|are|was|were|has|have|been|be|can|both|all|each|also|thus|therefore|again|indeed|now"
    r"|well|still|\w+ly|hypothes[ie]s|claims?|predictions?|criterion|the|our|for|of|registered)"
)
#: What is said after a claim's id, and what before it.
_SUPPORT = (
    r"supported|confirmed|validated|verified|upheld|corroborated|established|proven|proved|accepted"
    r"|borne\s+out|holds?|held|pass(?:es|ed)?(?!\s+rate)|true|replicate[sd]"
    r"|(?:receive[sd]|found|finds)\s+(?:strong\s+|clear\s+)?support",
    r"support(?:s|ed|ing)?|confirm(?:s|ed|ing|ation)?|validat(?:e[sd]?|ing)|verif(?:y|ies|ied)"
    r"|corroborat(?:e[sd]?|ing)|establish(?:e[sd]|ing)?|prov(?:e[sd]?|ing)|pass(?:es|ed)"
    r"|accept(?:s|ed)?|evidence\s+for|in\s+favou?r\s+of|consistent\s+with",
)
_REFUTATION = (
    r"refuted|rejected|falsified|dispro(?:ved|ven)|false|fail(?:s|ed)",
    r"refut(?:e[sd]?|ing)|reject(?:s|ed|ing)?|falsif(?:y|ies|ied)|disprov(?:e[sd]?|ing)",
)


class Overclaim(Record):
    file: Path
    line: int
    registration: str
    claim: str
    #: The words that matched, and the sentence that they stand in.
    words: str
    sentence: str
    why: str


@dataclass(frozen=True)
class _Rule:
    registration: str
    claim: str
    pattern: re.Pattern[str]
    #: Every match holds this word, so that most sentences need no search.
    keyword: str
    why: str
    #: Whether the sentence is fine if it calls the result exploratory.
    hedge_excuses: bool = False
    #: Whether the pattern speaks of the claim by its id, which other registrations may share.
    by_id: bool = False

    def breach(self, text: str) -> re.Match[str] | None:
        for match in self.pattern.finditer(text):
            concerned = not self.by_id or re.search(_word(self.claim), match[1] or match[2], re.I)
            if concerned and _asserted(match) and not (self.hedge_excuses and _HEDGE.search(text)):
                return match
        return None


def overclaims(sentences: Iterable[Sentence], boards: Sequence[Current]) -> list[Overclaim]:
    rules = [rule for current in boards for rule in _rules(current, boards)]
    ids = {current.board.registration: set(current.plan.claims) for current in boards}
    names = {name: re.compile(_word(name), re.IGNORECASE) for name in ids}
    offered = {_letters(statement.text) for current in boards for statement in allowed(current)}
    found = {}
    for said in (said for said in sentences if _letters(said.text) not in offered):
        lowered = said.text.lower()
        named = {name for name, pattern in names.items() if pattern.search(said.text)}
        for rule in (rule for rule in rules if rule.keyword in lowered):
            meant = {name for name in named if rule.by_id and rule.claim in ids[name]}
            if (not meant or rule.registration in meant) and (match := rule.breach(said.text)):
                found[said, rule.registration, rule.claim] = Overclaim(
                    file=said.file,
                    line=said.line_of(match.start()),
                    registration=rule.registration,
                    claim=rule.claim,
                    words=" ".join(match[0].split()),
                    sentence=" ".join(said.text.split()),
                    why=rule.why,
                )
    return list(found.values())


def _rules(current: Current, boards: Sequence[Current]) -> Iterator[_Rule]:
    name, plan = current.board.registration, current.plan
    support, refutation = _about(plan.claims, *_SUPPORT), _about(plan.claims, *_REFUTATION)
    for claim in current.claims:
        state, keyword = f"{claim.id} of {name} is “{standing(claim)}”", claim.id.lower()
        if not (claim.supported and claim.status == "adjudicated"):
            why = f"{state}: {'call it exploratory.' if claim.supported else claim.reason}"
            yield _Rule(name, claim.id, support, keyword, why, claim.supported, by_id=True)
            for phrase in (*plan.claims[claim.id].phrases, claim.statement):
                yield _Rule(name, claim.id, *_phrase(phrase), why, claim.supported)
        namesakes = [c for other in boards for c in other.claims if c.id == claim.id]
        if not any(map(_came_out_against, namesakes)):
            why = f"{state}, which is no refutation."
            yield _Rule(name, claim.id, refutation, keyword, why, by_id=True)
    for key, item in plan.out_of_scope.items():
        for phrase in (*item.phrases, item.statement):
            why = f"Out of scope for {name}: {sentence(item.why)}"
            yield _Rule(name, key, *_phrase(phrase), why)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def _came_out_against(claim: ClaimResult) -> bool:
    return not claim.supported and claim.outcome not in (None, "imprecise_pass")


def _word(name: str) -> str:
    return rf"(?<![\w-]){re.escape(name)}(?!\w|[-.]\w)"


def _about(ids: Iterable[str], after: str, before: str) -> re.Pattern[str]:
    """Such as "H1 and H2 were supported" or "supports H1". A group holds the claims' ids."""
    one = f"(?:{'|'.join(map(_word, ids))})"
    listed = rf"({one}(?:(?:\s*,\s*{one})*,?\s+(?:and|or|&)\s+{one})?)"
    aside = r"\)?(?:\s*\([^()]*\)|,\s+(?:which|that|our|the)\b[^,;]*,)?:?"
    return re.compile(
        rf"{listed}{aside}(?:\s+{_FILLER})*\s+(?:{after})\b"
        rf"|\b(?:{before})(?:\s+{_FILLER})*\s+{listed}(?!\s+(?:is|was|does|did)(?:\s+not|n.t)\b)",
        re.IGNORECASE,
    )


def _phrase(phrase: str) -> tuple[re.Pattern[str], str]:
    """A pattern and its keyword. `*` is up to three words, or a word's ending."""
    if not (keyword := max(re.findall(r"\w+", phrase.lower()), key=len, default="")):
        return re.compile("(?!)"), ""
    pattern = r"(?<!\w)"
    for word in re.split(r"[\s-]+", phrase.strip().removesuffix(".")):
        spelt = re.escape(word).replace(r"\*", r"\w*").replace("'", "['\u2019]") + r"(?!\w)[\s-]*"
        pattern += r"(?:[\w'-]+\s+){0,3}?" if word == "*" else spelt
    return re.compile(pattern.removesuffix(r"[\s-]*"), re.IGNORECASE), keyword


def _asserted(match: re.Match[str]) -> bool:
    text = match.string
    before = _CLAUSE_END.split(text[: match.start()])[-1]
    after = _CLAUSE_END.split(text[match.end() :])[0]
    # A negation that belongs to the phrase itself denies nothing; one inside a `*` does.
    words = re.findall(rf"\b(?:{_NEGATION})\b", match[0], re.IGNORECASE)
    inside = any(rf"{word.lower()}(?!\w)" not in match.re.pattern.lower() for word in words)
    embedded = re.search(r"\bthat\b|[\"“]", before, re.IGNORECASE)
    is_subject = re.match(r"\s+(?:is|are|was|were|remains?|has|cannot|could)", after)
    denied = (embedded or is_subject) and _DENIED_AFTER.search(after)
    conditional = re.match(r"\s+(?:only\s+)?if\b", after) or text.rstrip().endswith("?")
    return not (inside or denied or conditional or _NOT_ASSERTED.search(before))
