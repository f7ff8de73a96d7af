"""RoPE band ablations: sweep → lock → pilot → baselines → ablations → reanalysis → gate."""

from operator import attrgetter

from claimlock.study import Analyze, Measure, Study

from .design import Design

_TITRATION, _OPTION_A, _PILOT = map(attrgetter, ("titration", "option_a", "pilot"))
_PANELS, _FAMILIES, _TRANSFER = map(attrgetter, ("panels", "families", "transfer"))
_CENTRED = attrgetter("kernel_shift.centred")

STUDY = Study(
    package=__name__,
    design=Design,
    steps=(
        Measure("sweep", "plan:sweep"),
        Analyze("lock", "analyze.lock:lock", after=("sweep",)),
        Analyze("doses", "analyze.doses:titrate", after=("sweep",), when=_TITRATION),
        Measure("extended_sweep", "plan:extended_sweep", after=("sweep",), when=_OPTION_A),
        Analyze("option_a", "analyze.lock:option_a", after=("extended_sweep",), when=_OPTION_A),
        # Phase 2A
        Measure("pilot_baselines", "plan:pilot_baselines", after=("lock", "doses"), when=_PILOT),
        Analyze(
            "pilot_screen", "analyze.floor:pilot_screen", after=("pilot_baselines",), when=_PILOT
        ),
        Measure("pilot_fallback", "plan:pilot_fallback", after=("pilot_screen",), when=_PILOT),
        Analyze("pilot_floor", "analyze.floor:pilot_floor", after=("pilot_fallback",), when=_PILOT),
        Measure("pilot_ablations", "plan:pilot_ablations", after=("pilot_floor",), when=_PILOT),
        Analyze("pilot", "analyze.pilot:analyze_pilot", after=("pilot_ablations",), when=_PILOT),
        # Phase 2B, and the panels beside it
        Measure("baselines", "plan:baselines", after=("pilot",)),
        Analyze("screen", "analyze.floor:screen", after=("baselines",)),
        Measure("fallback", "plan:fallback", after=("screen",)),
        Analyze("floor", "analyze.floor:floor", after=("fallback",)),
        Measure("ablations", "plan:ablations", after=("floor",)),
        Analyze("reanalysis", "analyze.reanalysis:reanalyze", after=("ablations",)),
        Analyze("panels", "analyze.panels:analyze_panels", after=("ablations",), when=_PANELS),
        Analyze(
            "families", "analyze.families:compare_families", after=("reanalysis",), when=_FAMILIES
        ),
        Measure("perplexity", "plan:perplexity", after=("pilot",), when=_TRANSFER),
        Analyze(
            "transfer", "analyze.transfer:analyze_transfer", after=("perplexity",), when=_TRANSFER
        ),
        Measure("centred_kernels", "plan:centred_kernels", after=("reanalysis",), when=_CENTRED),
        Analyze(
            "centred", "analyze.specificity:centred", after=("centred_kernels",), when=_CENTRED
        ),
    ),
    check="check:check",
    documents="documents:documents",
    importer="importer:read_cells",
    figures="figures:figures",
    simulate="simulate:simulate",
    effects=(0.03, 0.07, 0.12),
)
