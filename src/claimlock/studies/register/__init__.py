"""The register gate: does a small transformer hold register as one direction, or as several?"""

from claimlock.study import Analyze, Measure, Study

from .design import Design

# Test sentences are first stored by `predict`, which comes after every checkpoint is chosen.
STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Analyze("audit", "analyze.audit:audit"),
        Measure("corpus", "plan:corpus", after=("audit",), max_threads=1),
        Measure("train", "plan:train", after=("corpus",), max_threads=1),
        Measure("predict", "plan:predict", after=("train",), max_threads=1),
        Analyze("behaviour", "analyze.behaviour:behaviour", after=("predict",)),
        Measure("mechanism", "plan:mechanism", after=("behaviour",), max_threads=1),
        Analyze("verdict", "analyze.verdict:verdict", after=("mechanism",)),
    ),
    figures="figures:figures",
    simulate="simulate:simulate",
    effects=(0.6, 0.9, 0.98),
)
