"""A hypothesis model by model: what the gate counts, and how selective the damage is."""

from collections.abc import Hashable, Mapping

import pandas as pd

from claimlock.records import Scalar
from claimlock.tasks.tokens import CHANCE

from ..design import Design
from .contrasts import Contrast, class_contrasts, detectable

SELECTIVITY = ("no_directional_support", "directional_nonselective", "strong_directional_support")


def model_rows(contrast: Contrast, design: Design) -> pd.DataFrame:
    means = contrast.units.groupby("model").mean()
    by_family = class_contrasts(contrast.cells, contrast.hypothesis, ["family", "model"])
    recall = by_family[by_family.index.get_level_values("family") == "recall"].droplevel("family")
    # Uniform damage would give every task the same sign, so each family must show the order too.
    in_order = (by_family.loss.round(12) > 0) & (by_family.hurt_loss > 0)
    ceiling = CHANCE + design.criteria.chance_margin
    rows = pd.DataFrame(
        {
            "hypothesis": contrast.hypothesis.name.upper(),
            "contrast": means.loss,
            "target_drop": means.hurt_loss,
            "other_drop": means.spared_loss,
            "advantage": contrast.advantage.groupby("model").mean(),
            "recall_contrast": recall.loss,
            "tasks_agree": in_order.groupby("model").all().reindex(means.index, fill_value=False),
            "both_at_chance": (means.hurt_accuracy <= ceiling) & (means.spared_accuracy <= ceiling),
            "selectivity": [selectivity(row, design) for row in means.to_dict("records")],
            "mde": contrast.units.loss.groupby("model").agg(detectable, design),
        },
        index=means.index,
    )
    return rows.reset_index()


def criteria_counts(rows: pd.DataFrame, design: Design) -> dict[str, Scalar]:
    """How many models meet each criterion. A criterion that no model has data for has no count."""

    def reaching(values: pd.Series[float], least: float) -> int | None:
        return int((values.round(12) >= least).sum()) if values.notna().any() else None

    levels = rows.selectivity.tolist()
    return {
        "replicating_models": reaching(rows.contrast, design.min_effect),
        "agreeing_models": int(rows.tasks_agree.sum()),
        "safeguarded_models": reaching(rows.recall_contrast, design.criteria.safeguard),
        "specific_models": reaching(rows.advantage, design.criteria.advantage),
        "share_at_chance": rows.both_at_chance.mean(),
        # The mode; a tie goes to the weaker label.
        "selectivity": max(SELECTIVITY, key=levels.count),
    }


def selectivity(means: Mapping[Hashable, float], design: Design) -> str:
    """One level lower where normalising by the baseline gives a weaker reading."""
    raw, normalised = (
        _level(means[f"hurt_{value}"], means[f"spared_{value}"], design)
        for value in ("loss", "by_floored_baseline")
    )
    return SELECTIVITY[raw - (normalised < raw)]


def _level(hurt: float, spared: float, design: Design) -> int:
    if hurt <= 0 or round(hurt - spared, 12) < design.min_effect:
        return 0
    limits = design.criteria
    return 2 if spared <= max(limits.spared_drop, limits.spared_ratio * hurt) else 1
