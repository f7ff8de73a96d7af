"""Reading tables of relation pairs, and drawing a pilot's sample from them."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from claimlock.errors import InputError
from claimlock.evidence.tables import read_table, refuse_rows
from claimlock.records import digest

from .cells import Sample

REQUIRED, OPTIONAL = ["relation", "subject", "target"], ["synset", "stratum"]
MAX_WORD = 100


def read_pairs(path: Path) -> pd.DataFrame:
    """Distinct lower-case pairs, in the file's order. A missing synset or stratum is empty."""
    if path.suffix.lower() == ".parquet":
        table = _read_parquet(path)
    else:
        table = read_table(path, labels=REQUIRED + OPTIONAL, optional=OPTIONAL)
    table = table.reindex(columns=REQUIRED + OPTIONAL).astype("str").fillna("")
    for column in REQUIRED:
        table[column] = table[column].str.strip().str.lower()
        refuse_rows(path, table[column] == "", f"the {column} is empty.")
        too_long = table[column].str.len() > MAX_WORD
        refuse_rows(path, too_long, f"the {column} is over {MAX_WORD} characters.")
    table["relation"] = table.relation.str.replace(r"[\s-]+", "_", regex=True)
    return table[table.subject != table.target].drop_duplicates(REQUIRED, ignore_index=True)


def eligible(
    sample: Sample, tables: Sequence[pd.DataFrame], words: Collection[str]
) -> pd.DataFrame:
    """The pairs that a sample draws from, with the number of each one's `table`."""
    pairs = pd.concat([table.assign(table=number) for number, table in enumerate(tables)])
    priority = pairs.relation.map({name: i for i, name in enumerate(sample.sizes)})
    pairs = pairs.assign(priority=priority).dropna(subset="priority")
    if sample.reachable_only:
        pairs = pairs[pairs.target.isin(words)]
    pairs = pairs.sort_values(["table", "priority"], kind="stable", ignore_index=True)
    return pairs.drop(columns="priority")


def draw(
    pairs: pd.DataFrame,
    sample: Sample,
    *,
    seed: tuple[str, int],
    count_tokens: Callable[[list[str]], list[int]],
) -> pd.DataFrame:
    """The sample, with each pair's `position`: the share of the sample that comes up to it."""
    if sample.order == "stratified":
        pairs = _stratified(pairs, seed)
    drawn = []
    for (_, relation), group in pairs.groupby(["table", "relation"]):
        kept = group.iloc[: sample.pool]
        if sample.min_tokens > 1:
            kept = kept[np.array(count_tokens(list(kept.subject))) >= sample.min_tokens]
        kept = kept.iloc[: sample.sizes[str(relation)]]
        drawn.append(kept.assign(position=np.arange(1, len(kept) + 1) / max(len(kept), 1)))
    chosen = pd.concat(drawn or [pairs.assign(position=1.0)])
    # The index follows the order of the relations, and the first relation keeps a shared pair.
    return chosen.sort_index().drop_duplicates(["subject", "target"], ignore_index=True)


def without(pairs: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    taken = (pairs.subject + "\t" + pairs.target).isin(others.subject + "\t" + others.target)
    return pairs[~taken]


def _stratified(pairs: pd.DataFrame, seed: tuple[str, int]) -> pd.DataFrame:
    """In an order whose every beginning holds each stratum in proportion.

    A subject has one random key in all relations, so it brings all its pairs for one prompt.
    """
    keys = pd.util.hash_array(pairs.subject.to_numpy(object), hash_key=digest(seed)[:16])
    pairs = pairs.iloc[np.argsort(keys, kind="stable")]
    strata = pairs.groupby(["table", "relation", "stratum"]).subject
    progress = (strata.cumcount() + 0.5) / strata.transform("size")
    return pairs.iloc[np.argsort(progress.to_numpy(), kind="stable")]


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_parquet(path)
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is not a Parquet file. Save it again, or as CSV.") from error
    for column in REQUIRED:
        if column not in table:
            raise InputError(f"{path} has no column '{column}'. It needs: {', '.join(REQUIRED)}.")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))
