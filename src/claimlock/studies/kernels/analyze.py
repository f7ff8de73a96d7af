"""From a survey to estimates: the two tracks, recovery, the spectrum and the taxonomy."""

import pandas as pd

from claimlock.evidence.findings import Findings
from claimlock.gates.board import Board
from claimlock.study import Inputs

from .contrast import head_groups
from .design import Design
from .recovery import recovery
from .spectra import spectra
from .summaries import HEAD
from .tracks import head_table, tracks

TAXONOMY = ["positional", "content", "product", "cross_term"]


def fits(inputs: Inputs[Design]) -> Findings:
    design, rows, rotary = inputs.design, inputs.table("survey"), inputs.table("survey", "rotary")
    if rows.empty:
        return Findings()
    heads = head_table(rows, inputs.table("survey", "pooled"))
    both_tracks = tracks(rows, heads, _encodings(design, rotary), design)
    parts = [
        both_tracks,
        recovery(heads, design),
        spectra(_kernels(inputs), rotary, both_tracks.tables["cells"], design),
        _taxonomy(heads),
    ]
    return Findings(
        {name: value for part in parts for name, value in part.estimates.items()},
        {"heads": heads} | {name: table for part in parts for name, table in part.tables.items()},
        {"head_groups": head_groups(heads, design)},
        tuple(trivial for part in parts for trivial in part.trivial),
    )


def documents(inputs: Inputs[Design], board: Board) -> dict[str, pd.DataFrame]:
    """heads.csv, from which other studies choose heads."""
    return {"heads": inputs.table("fits", "heads").reindex(columns=[*HEAD, "mean_r2"])}


def _kernels(inputs: Inputs[Design]) -> pd.DataFrame:
    """The registered variant's kernels, and the raw ones of cells that are not centred."""
    names = dict.fromkeys([inputs.design.spectrum.of, "raw"])
    kernels = pd.concat([inputs.table("survey", f"kernels_{name}") for name in names])
    return kernels.drop_duplicates(HEAD, ignore_index=True)


def _encodings(design: Design, rotary: pd.DataFrame) -> dict[str, str]:
    """How each model knows position: `rope`, `learned`, `none`, or `stopped` for a control."""
    rotates = set() if rotary.empty else set(rotary.model)
    encodings = {}
    for subject in design.subjects:
        name = subject.model.name
        measured = {"kept": "rope", "stopped": "stopped"} if name in rotates else {}
        encodings[name] = (measured | {"never_trained": "none"}).get(subject.rotation, "learned")
    return encodings


def _taxonomy(heads: pd.DataFrame) -> Findings:
    if "product" not in heads:
        return Findings()
    by_depth = heads.dropna(subset="product").groupby(["model", "layer"], sort=False)[TAXONOMY]
    table = by_depth.mean()
    means = table.groupby("model").mean()
    estimates = {f"{m}.{fit}": value for fit in TAXONOMY for m, value in means[fit].items()}
    return Findings(estimates, {"taxonomy": table.reset_index()})
