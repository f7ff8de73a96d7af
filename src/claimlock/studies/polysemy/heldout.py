"""Confirming labels on subjects that no pilot scanned.

A label predicts that its feature is selected by any subject which has one of the feature's outputs
as a target in that relation. The control is the held-out subjects of the relation's other labels.
"""

import numpy as np
import pandas as pd
from scipy import stats


def choose(
    labels: pd.DataFrame,
    words: pd.DataFrame,
    spare: pd.DataFrame,
    *,
    most: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Up to `most` of the `spare` pairs' subjects for each label, at random."""
    predicted = labels[["feature", "layer", "relation"]].merge(words).merge(spare)
    predicted = predicted.drop(columns="target").drop_duplicates()
    shuffled = predicted.sort_values(["feature", "subject"]).sample(frac=1, random_state=rng)
    return shuffled.groupby("feature").head(most).sort_values(["feature", "subject"])


def confirm(scans: list[tuple[pd.DataFrame, pd.DataFrame]]) -> pd.DataFrame:
    """By feature: its held-out subjects, how many select it, the control's rate, and Fisher's q.

    Each scan is some rows from `choose`, and what their subjects selected.
    """
    parts = []
    for own, subjects in scans:
        selections = pd.DataFrame(
            {
                "subject": subjects.subject.repeat([len(row) for row in subjects.features]),
                "feature": np.concatenate(subjects.features.to_numpy()),
            }
        )
        selections = selections[selections.feature.isin(own.feature)]
        pool = own[["relation", "subject"]].drop_duplicates()
        found = own.groupby("feature").agg(
            relation=("relation", "first"), held_out=("subject", "size")
        )
        in_pool = selections.merge(pool).merge(own[["feature", "relation"]].drop_duplicates())
        found["held_out_hits"] = selections.merge(own).groupby("feature").size()
        found["pool_hits"] = in_pool.groupby("feature").size()
        found["pool"] = found.relation.map(pool.relation.value_counts())
        parts.append(found.drop(columns="relation").fillna(0).astype(int))
    table = pd.concat(parts)
    table = table[table.pool > table.held_out]
    p = stats.hypergeom.sf(table.held_out_hits - 1, table.pool, table.pool_hits, table.held_out)
    return table[["held_out", "held_out_hits"]].assign(
        control_rate=(table.pool_hits - table.held_out_hits) / (table.pool - table.held_out),
        held_out_q=stats.false_discovery_control(p.clip(0, 1)),
    )
