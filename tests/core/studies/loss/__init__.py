"""The smallest study that loads a model: its loss on windows of a text."""

from claimlock.study import Analyze, Measure, Study

from .design import Design

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(Measure("score", "plan:score"), Analyze("analysis", "plan:analyze", after=("score",))),
    check="plan:check",
)
