"""H5: whether a band's removal costs more perplexity where attention is local, or where it is not.

The bins come from the baseline alone, so no ablation can move a token between them. Tokens are
also split into quartiles of baseline loss, which weigh equally, so that neither side is merely the
harder one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from claimlock.evidence.findings import Estimates, Findings
from claimlock.records import Scalar
from claimlock.study import Inputs

from ..conditions import BASELINE, HYPOTHESES
from ..design import Design, Transfer
from .pairing import beside

Floats = NDArray[np.float64]
_SAMPLE = ["model", "corpus", "seed"]
_TREATMENT = ["condition", "gain", "draw"]


@dataclass(frozen=True)
class Bins:
    #: For each token: 0 to 3 if local and 4 to 7 if distal, by quartile of loss; 8 if neither.
    strata: NDArray[np.int64]
    locality_gap: float
    #: Of the tokens that are extreme under every window, the share that stay on one side.
    agreement: float

    @classmethod
    def of(cls, nll: Floats, localities: list[Floats]) -> Bins:
        """The first locality decides, and the others check it."""
        sides = np.stack([_side(locality) for locality in localities])
        extreme = sides[:, (sides != 0).all(0)]
        quartile = np.searchsorted(np.quantile(nll, [0.25, 0.5, 0.75]), nll)
        strata = np.select([sides[0] > 0, sides[0] < 0], [quartile, 4 + quartile], 8)
        if not extreme.size or len(set(sides[0])) < 3:
            return cls(strata, 0.0, 0.0)
        gap = localities[0][sides[0] > 0].mean() - localities[0][sides[0] < 0].mean()
        return cls(strata, float(gap), float((extreme == extreme[0]).all(0).mean()))

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.strata, minlength=9)[:8]

    def perplexities(self, nll: Floats) -> Floats:
        """Of the local tokens, then of the distal ones."""
        sums = np.bincount(self.strata, nll, minlength=9)[:8]
        means = sums / np.where(self.counts > 0, self.counts, np.nan)
        result: Floats = np.exp(means.reshape(2, 4).mean(1))
        return result


def analyze_transfer(inputs: Inputs[Design]) -> Findings:
    rows, rule = inputs.table("perplexity"), inputs.design.transfer
    if rows.empty or not rule:
        return Findings()
    validity, deltas = stratify(rows, rule)
    by_model = pd.DataFrame(
        [_support(str(model), own, rule) for model, own in deltas.groupby("model")]
    )
    valid = validity.groupby("model").valid.all()
    by_model["valid"] = by_model.model.map(valid)
    by_model["supports"] = by_model.pop("large_enough") & by_model.valid
    judged = by_model[by_model.valid]
    estimates: Estimates = {
        "h5.valid_models": len(judged),
        "h5.supporting_models": int(judged.supports.sum()) if len(judged) else None,
        "h5.largest_effect": judged.effect.max(),
        "h5.smallest_locality_gap": validity.locality_gap.min(),
        "h5.smallest_agreement": validity.agreement.min(),
    }
    return Findings(estimates, {"validity": validity, "deltas": deltas, "models": by_model})


def stratify(rows: pd.DataFrame, rule: Transfer) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each sample's validity checks, and each cell's δ: local less distal rise in perplexity."""
    windows = (rule.window, *rule.other_windows)
    cells = rows.groupby(_SAMPLE + _TREATMENT).indices
    columns = {name: rows[name].to_numpy() for name in ("nll", *(f"locality_{w}" for w in windows))}

    def tokens(column: str, key: object) -> Floats:
        """A token with no more context than the widest window is local by construction."""
        return np.stack(list(columns[column][cells[key]]))[:, max(windows) :].ravel().astype(float)

    validity, deltas, frozen = [], [], {}
    keys: list[Any] = list(cells)
    for key in (key for key in keys if key[3] == BASELINE):
        nll = tokens("nll", key)
        bins = Bins.of(nll, [tokens(f"locality_{window}", key) for window in windows])
        frozen[key[:3]] = bins, bins.perplexities(nll)
        validity.append((*key[:3], (bins.counts > 0).sum(), bins.locality_gap, bins.agreement))
    for key in (key for key in keys if key[3] != BASELINE and key[:3] in frozen):
        bins, before = frozen[key[:3]]
        local, distal = bins.perplexities(tokens("nll", key)) - before
        deltas.append((*key, local, distal, local - distal))

    checks = pd.DataFrame(validity, columns=[*_SAMPLE, "strata", "locality_gap", "agreement"])
    checks["valid"] = (
        (checks.strata == 8)
        & (checks.locality_gap >= rule.min_locality_gap)
        & (checks.agreement >= rule.min_agreement)
    )
    return checks, pd.DataFrame(deltas, columns=[*_SAMPLE, *_TREATMENT, "local", "distal", "delta"])


def _support(model: str, deltas: pd.DataFrame, rule: Transfer) -> dict[str, Scalar]:
    """The better band. Fast pairs should hurt local tokens more, and slow pairs distal ones."""
    bands = []
    for hypothesis in HYPOTHESES:
        targeted = deltas[deltas.condition == hypothesis.condition]
        random = beside(deltas[deltas.condition == "random_strong"], targeted)
        sign = 1 if hypothesis.hurts == "short" else -1
        effect = (sign * targeted.groupby("seed").delta.mean()).agg(rule.over_seeds)
        control = random.groupby("seed").delta.mean().abs().agg(rule.over_seeds)
        large = bool(effect >= rule.min_effect and effect - control >= rule.min_advantage)
        bands.append((large, effect, control, hypothesis.band))
    large, effect, control, band = max(bands)
    summary = {"band": band, "effect": effect, "random": control, "large_enough": large}
    return {"model": model, **summary}


def _side(locality: Floats) -> NDArray[np.int64]:
    """1 in the top quartile, -1 in the bottom one, and 0 between."""
    low, high = np.quantile(locality, [0.25, 0.75])
    result: NDArray[np.int64] = (locality >= high).astype(np.int64) - (locality <= low)
    return result
