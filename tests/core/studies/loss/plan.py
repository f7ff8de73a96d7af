from claimlock.evidence.findings import Findings

from .cells import Windows


def check(design):
    for model in design.models:
        model.fetch()


def score(inputs):
    design = inputs.design
    for model in design.models:
        for seed in design.seeds:
            yield Windows(model=model, corpus=design.corpus, seed=seed, labels={"m": model.name})


def analyze(inputs):
    return Findings({"loss": inputs.table("score").loss.mean()})
