"""The behavioural gate: five thresholds a seed, diagnostics by dimension, trivial strategies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from claimlock.evidence.findings import Estimate, Estimates, Findings, Trivial
from claimlock.study import Inputs

from ..design import Design
from ..flips import Readings
from ..language import ACTS, DIMENSIONS, FIRST_CONTROL
from ..splits import TRAINED


def behaviour(inputs: Inputs[Design]) -> Findings:
    design, rows = inputs.design, inputs.table("predict")
    if rows.empty:
        return Findings()
    scores = score(rows, design)
    estimates: Estimates = {}
    for row in scores.to_dict("records"):
        note = f"{row['correct']} of {row['scored']}" + ", a small denominator" * row["small"]
        name = f"{row['arm']}.seed{row['seed']}.{row['measure']}"
        estimates[name] = Estimate(value=row["rate"], note=note)

    totals = scores.groupby(["arm", "measure"])[["correct", "scored"]].sum()
    pooled = totals.correct / totals.scored
    estimates |= {".".join(name): rate for name, rate in zip(pooled.index, pooled, strict=True)}
    gated = scores[scores.threshold.notna()]
    passing = gated.groupby(["arm", "seed"]).passed.all()
    curves, corpora = inputs.table("train"), inputs.table("corpus")
    trivial: list[Trivial] = []
    for arm in gated.arm.unique():
        seeds = passing[arm]
        estimates |= {f"{arm}.seed{seed}.passes": passed for seed, passed in seeds.items()}
        estimates[f"{arm}.small_denominators"] = gated.small[gated.arm == arm].sum()
        if len(seeds) == len(design.seeds):
            estimates[f"{arm}.seeds_passing"] = seeds.sum()
        if not curves.empty:
            estimates[f"{arm}.parameters"] = curves[curves.arm == arm].parameters.max()
            trained = corpora[(corpora.arm == arm) & corpora.split.isin(TRAINED)]
            trivial += _trivial(arm, trained, rows[rows.arm == arm], pooled[arm])
    return Findings(estimates, tables={"scores": scores}, trivial=tuple(trivial))


def score(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """One row for each arm, seed and measure. A gated rate over no rows fails its threshold."""
    grouped = marks(rows).groupby([rows.arm, rows.seed, rows.split], sort=False)
    counts = {"correct": grouped.sum().stack(), "scored": grouped.count().stack()}
    scores = pd.DataFrame(counts).astype(int).reset_index(names=["arm", "seed", "split", "score"])
    scores["measure"] = scores.split + "_" + scores.score
    scores["rate"] = scores.correct / scores.scored
    scores["threshold"] = scores.measure.map(dict(design.thresholds))
    scores["passed"] = scores.rate >= scores.threshold
    scores["small"] = scores.scored < design.small_denominator
    # Only requests are withheld, and they have no E.
    return scores[scores.measure != "compositional_E"].reset_index(drop=True)


def marks(rows: pd.DataFrame) -> pd.DataFrame:
    """1 or 0 for each response on each score, and NaN where the score does not count the row."""
    said, asked = (Readings.of(rows, text.tolist()) for text in (rows.response, rows.target))
    kept, exact = said.content_kept, (rows.response == rows.target).to_numpy()
    right = np.where(kept[:, None] & said.applies, said.bits == asked.bits, np.nan)
    result = {
        "exact": exact * 1.0,
        "content": kept * 1.0,
        "stopped_early": np.where(kept, np.nan, said.stopped_early),
        "register": np.where(kept, exact, np.nan),
        **dict(zip(DIMENSIONS, right.T, strict=True)),
    }
    return pd.DataFrame(result, index=rows.index)


def _trivial(
    arm: str, trained: pd.DataFrame, tests: pd.DataFrame, pooled: pd.Series[float]
) -> Iterator[Trivial]:
    withheld = tests[tests.split == "compositional"]
    known, asked = _codes(trained[trained.act == "REQ"]), _codes(withheld)
    nearest = {}
    for register, code in asked.items():
        distances = {r: sum(a != b for a, b in zip(c, code, strict=True)) for r, c in known.items()}
        closest = [r for r, distance in distances.items() if distance == min(distances.values())]
        nearest[register] = closest.count(register) / len(closest)
    strategies = [
        (
            "iid_exact",
            "ignore the roles, and repeat a training target",
            tests[tests.split == "iid"].target.isin(trained.target).mean(),
        ),
        (
            "compositional_register",
            "take the register of the nearest trained control code",
            withheld.register.map(nearest).mean(),
        ),
        ("compositional_register", "guess a register", 1 / 2 ** len(ACTS["REQ"])),
    ]
    for measure, strategy, rate in strategies:
        yield Trivial(
            measure=measure, strategy=strategy, score=rate, model=arm, model_score=pooled[measure]
        )


def _codes(requests: pd.DataFrame) -> dict[str, list[str]]:
    rows = requests[~requests.register.str.contains("-")].drop_duplicates("register")
    return {r: p.split()[FIRST_CONTROL:-1] for r, p in zip(rows.register, rows.prompt, strict=True)}
