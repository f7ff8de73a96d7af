"""The audit of each arm's corpus. It runs before any training, and passes no test sentence on."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from claimlock.evidence.findings import Findings
from claimlock.records import Record, Scalar
from claimlock.study import Inputs

from ..cells import Language
from ..design import Design
from ..language import ACTS, FORMS, Sentence, contents, control_tokens, form
from ..splits import TESTS, TRAINED, corpus, fingerprint, layout_of, sentences_in, tokens_of


class Audit(Record):
    records: dict[str, int]
    #: Distinct pairs of content and register. Roles never change a target, so the rest are repeats.
    items: dict[str, int]
    fingerprints: dict[str, str]
    tokens: int
    faults: tuple[str, ...]
    #: Tokens of validation or test sentences that training never shows.
    unseen_tokens: tuple[str, ...]
    #: Dimensions of withheld registers that training does not settle, as "D in 011".
    unidentified: tuple[str, ...]
    #: Values of two controls that a test shows together, and training never does.
    unseen_control_pairs: tuple[str, ...]
    #: Dimensions that no two of the three request controls determine.
    need_all_controls: tuple[str, ...]
    #: Lexical contents that training shows in no sentence.
    unbridged_contents: tuple[int, ...]
    #: Between the dimensions of trained requests.
    correlations: dict[str, float]
    #: The rank of the compositional split's labels. Under 3, fewer directions can predict them all.
    compositional_rank: int


def audit(inputs: Inputs[Design]) -> Findings:
    audits = {arm: audit_of(language) for arm, language in inputs.design.arms.items()}
    estimates: dict[str, Scalar] = {}
    for field in ("faults", "unseen_tokens"):
        found = {arm: getattr(result, field) for arm, result in audits.items()}
        estimates[f"audit.{field}"] = _listed(f"{_listed(v)} ({k})" for k, v in found.items() if v)
    for arm, result in audits.items():
        estimates |= {f"{arm}.records.{split}": count for split, count in result.records.items()}
        estimates[f"{arm}.tokens"] = result.tokens
        estimates[f"{arm}.unidentified"] = _listed(result.unidentified)
        estimates[f"{arm}.unbridged_contents"] = len(result.unbridged_contents)
    return Findings(estimates, documents={"audit": audits})


@cache
def audit_of(language: Language) -> Audit:
    return audit_rows(corpus(language), language)


def audit_rows(rows: pd.DataFrame, language: Language) -> Audit:
    by_split = {str(split): group for split, group in rows.groupby("split", sort=False)}
    trained, evaluated = (
        rows[rows.split.isin(TRAINED)],
        rows[rows.split.isin(["validation", *TESTS])],
    )
    seen, withheld = _requests(trained), _requests(by_split["compositional"])
    codes = {register: control_tokens(language, "REQ", register) for register in seen + withheld}
    correlations = np.corrcoef(_bits(trained[trained.register.isin(seen)].register).T)
    tested = _bits(withheld)
    return Audit(
        records={split: len(group) for split, group in by_split.items()},
        items={split: group.target.nunique() for split, group in by_split.items()},
        fingerprints={split: fingerprint(group) for split, group in by_split.items()},
        tokens=len(tokens_of(language)),
        faults=tuple(_faults(rows, language)),
        unseen_tokens=sorted(_tokens(evaluated) - _tokens(trained)),
        unidentified=[
            f"{dimension} in {register}"
            for register in withheld
            for at, dimension in enumerate(ACTS["REQ"])
            if register not in seen and not _is_identified(codes, seen, register, at)
        ],
        unseen_control_pairs=sorted(_pairs(codes, withheld) - _pairs(codes, seen)),
        need_all_controls=[
            dimension
            for at, dimension in enumerate(ACTS["REQ"])
            if any(len(slots) == 3 for slots, _ in _simplest_rules(codes, seen, at))
        ],
        unbridged_contents=sorted(
            set(layout_of(language).lexical_contents) - set(trained[trained.act != "LEX"].content)
        ),
        correlations={
            ACTS["REQ"][i] + ACTS["REQ"][j]: correlations[i, j]
            for i, j in combinations(range(3), 2)
        },
        compositional_rank=int(np.linalg.matrix_rank(tested - tested.mean(axis=0))),
    )


def _faults(rows: pd.DataFrame, language: Language) -> Iterator[str]:
    """What is wrong with the splits, judged from the rows and not from how they were dealt."""
    sentences, forms = rows[rows.act != "LEX"], rows[rows.split == "familiarisation"]
    for split, expected in _expected_counts(language).items():
        if (count := (rows.split == split).sum()) != expected:
            yield f"{split} has {count} records and not {expected}"

    distinct = rows.drop_duplicates() if language.bundled else rows
    if distinct.prompt.duplicated().any():
        yield "two records have the same prompt"
    if list(sentences.target.str.split()) != list(map(Sentence.target, sentences_in(sentences))):
        yield "a target breaks the grammar"

    def shared(columns: list[str], split: str, *others: str) -> bool:
        one, rest = (sentences[sentences.split.isin(s)][columns] for s in ([split], others))
        return not one.drop_duplicates().merge(rest).empty

    if shared(["content"], "lexical", "train", "validation", "iid", "compositional"):
        yield "a lexical content occurs outside its split"
    for split in ("compositional", "lexical"):
        if shared(["content", "register"], split, "train", "bridge", "validation", "iid"):
            yield f"a content and register of the {split} split occur outside it"
    for split, other in combinations(("train", "validation", "iid"), 2):
        if shared(["content", "pair"], split, other):
            yield f"a content and role pair straddle {split} and {other}"

    numbers = [content for act in ACTS for content in contents(language, act)]
    if sorted(forms.target) != sorted(f"{form(c, v)} EOS" for c in numbers for v in FORMS.values()):
        yield "familiarisation does not teach each form once"
    if not forms.prompt.str.fullmatch(rf"BOS LEX C\d+ ({'|'.join(FORMS)}) SEP").all():
        yield "familiarisation shows an act, a role or a register"


def _expected_counts(language: Language) -> dict[str, int]:
    """A trained content has 7 + 1 + 1 role pairs, and 6 + 4 registers across the two acts."""
    lexical = language.lexical_per_act
    trained = language.contents_per_act - lexical
    return {
        "train": trained * 7 * 10,
        "validation": trained * 10,
        "iid": trained * 10,
        "compositional": trained * 9 * 2,
        "lexical": lexical * 9 * (6 if language.bridges == "pairs" else 10),
        "familiarisation": language.contents_per_act * 6,
    }


def _is_identified(codes: dict[str, list[str]], seen: list[str], register: str, at: int) -> bool:
    """Whether every simplest rule that fits training covers this register, and gets it right."""
    answers = {
        rule.get(tuple(codes[register][slot] for slot in slots))
        for slots, rule in _simplest_rules(codes, seen, at)
    }
    return answers == {register[at]}


def _simplest_rules(
    codes: dict[str, list[str]], seen: list[str], at: int
) -> list[tuple[tuple[int, ...], dict[tuple[str, ...], str]]]:
    """The smallest sets of controls that determine a dimension in training, with their tables."""
    count = len(codes[seen[0]])
    for size in range(count + 1):
        rules = []
        for slots in combinations(range(count), size):
            cases = {(tuple(codes[r][slot] for slot in slots), r[at]) for r in seen}
            if len(dict(cases)) == len(cases):
                rules.append((slots, dict(cases)))
        if rules:
            return rules
    return []


def _requests(rows: pd.DataFrame) -> list[str]:
    """The request registers in these rows, neutral bridges aside."""
    return sorted(r for r in set(rows[rows.act == "REQ"].register) if "-" not in r)


def _bits(registers: Iterable[str]) -> np.ndarray:
    return np.array([list(register) for register in registers], dtype=float)


def _pairs(codes: dict[str, list[str]], registers: list[str]) -> set[str]:
    return {" with ".join(pair) for r in registers for pair in combinations(codes[r], 2)}


def _tokens(rows: pd.DataFrame) -> set[str]:
    return set(" ".join(rows.prompt + " " + rows.target).split())


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
