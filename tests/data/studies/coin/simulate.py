import numpy as np
import pandas as pd


def simulate(design, effect, rng):
    seeds = np.repeat(design.seeds, design.flips * len(design.coins))
    rows = pd.DataFrame({"seed": seeds, "heads": rng.random(len(seeds)) < 0.5 + effect})
    return {"pilot": {"rows": rows.sample(frac=1, random_state=rng)}, "main": {"rows": rows}}
