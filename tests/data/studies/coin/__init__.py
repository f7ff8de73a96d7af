"""A study that needs no model: is a coin biased? A pilot gates the main experiment."""

from claimlock.study import Analyze, Measure, Study

from .design import Design

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Measure("pilot", "plan:pilot"),
        Analyze("screen", "analyze:screen", after=("pilot",)),
        Measure("main", "plan:main", after=("screen",)),
        Analyze("analysis", "analyze:analyze", after=("main",)),
    ),
    importer="analyze:read_flips",
    simulate="simulate:simulate",
    effects=(0.05, 0.1, 0.2),
)
