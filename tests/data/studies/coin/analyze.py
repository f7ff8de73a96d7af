from claimlock.evidence.findings import Estimate, Findings, Trivial
from claimlock.evidence.tables import read_table


def screen(inputs):
    rows = inputs.table("pilot")
    if rows.empty:
        return Findings()
    return Findings({"pilot.heads": rows.heads.mean()}, documents={"screen": {"flips": len(rows)}})


def analyze(inputs):
    rows = inputs.table("main")
    if rows.empty:
        return Findings()
    heads = rows.heads.mean()
    bias, margin = heads - 0.5, 1.96 * rows.heads.sem()
    return Findings(
        {"bias": Estimate(value=bias, ci=(bias - margin, bias + margin)), "flips": len(rows)},
        tables={"by_seed": rows.groupby("seed", as_index=False).heads.mean()},
        trivial=(
            Trivial(
                measure="heads", strategy="fair coin", score=0.5, model="coin", model_score=heads
            ),
        ),
    )


def read_flips(path, design):
    return {"main": {"rows": read_table(path, numbers=("seed", "heads"))}}
