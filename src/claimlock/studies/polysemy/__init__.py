"""The polysemy audit: which MLP neurons carry WordNet relations, and which labels are luck?"""

from claimlock.study import Analyze, Measure, Study

from .design import Design

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Measure("pilots", "plan:pilots"),
        Analyze("audit", "analyze:audit", after=("pilots",)),
        Measure("coverage", "plan:coverage", after=("audit",)),
        Analyze("count", "analyze:count", after=("coverage",)),
        Measure("followup", "plan:followup", after=("count",)),
        Analyze("analysis", "analyze:follow_up", after=("followup",)),
    ),
    check="check:check",
    importer="estimates:read_figures",
    figures="figures:figures",
    simulate="simulate:simulate",
    effects=(0.5, 1.0),
)
