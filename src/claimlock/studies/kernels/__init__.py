"""Positional kernels: how much of each head's attention logits is a function of the lag alone?"""

from claimlock.study import Analyze, Measure, Study

from .design import Design

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Measure("survey", "plan:survey"),
        Analyze("fits", "analyze:fits", after=("survey",)),
        Measure("ablation", "plan:ablation", after=("fits",), when=lambda d: d.ablation),
        Analyze("contrast", "contrast:contrast", after=("ablation",), when=lambda d: d.ablation),
    ),
    check="check:check",
    documents="analyze:documents",
    figures="figures:figures",
    simulate="simulate:simulate",
    effects=(0.25, 0.5, 0.7, 0.9),
)
