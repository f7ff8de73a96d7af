"""The shape bridge: does the growth won by betting on answers track their information?"""

from claimlock.study import Analyze, Measure, Study

from .design import Design

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Measure("items", "plan:items", max_threads=1),
        Measure("answers", "plan:answers", after=("items",)),
        Measure(
            "execution",
            "plan:execution",
            after=("answers",),
            when=lambda design: any(shape.kind == "code" for shape in design.shapes.values()),
            max_threads=1,
        ),
        Analyze("analysis", "analyze:analyze", after=("execution",)),
    ),
    check="check:check",
    importer="importers:import_answers",
    figures="figures:figures",
    simulate="simulate:simulate",
    effects=(0.2, 0.5, 0.9),
)
