"""Early frontier: why a root penalty rescues symbolic search, and whether it does."""

from claimlock.study import Analyze, Measure, Study

from .design import Design

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Measure("problems", "plan:problems", max_threads=1),
        Measure("train", "plan:train", after=("problems",), max_threads=1),
        Measure("survey", "plan:survey", after=("problems",), max_threads=1),
        Measure(
            "tune",
            "plan:tune",
            after=("train", "survey"),
            when=lambda design: design.tunes,
            max_threads=1,
        ),
        Analyze(
            "choose", "analyze:choose_penalty", after=("tune",), when=lambda design: design.tunes
        ),
        Measure("search", "plan:search", after=("train", "survey", "choose"), max_threads=1),
        Analyze("analysis", "analyze:analyze", after=("search",)),
    ),
    check="reading:check",
    importer="reading:read_attempts",
    figures="figures:figures",
    simulate="simulate:simulate",
    effects=(0.1, 0.2, 0.28),
)
