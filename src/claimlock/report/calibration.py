"""A calibration in words, as a table and as a plot."""

import math

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from claimlock.gates.calibration import (
    ALPHA,
    POWER,
    Calibrated,
    Calibration,
    Rate,
    asserts_the_null,
)
from claimlock.gates.checks import show
from claimlock.report.criteria import named
from claimlock.report.style import COLOURS, GREY, draw_threshold, panels

_MOST_COLUMNS = 4
_MEANINGS = {
    "passes_by_chance": f"Passes by chance, in more than {ALPHA:.0%} of null runs",
    "cannot_pass": "Cannot pass, at any effect that was planted",
    "low_power": f"Low power, under {POWER:.0%} at every effect",
    "can_hardly_fail": "Can hardly fail, so at most a precondition and no evidence of the effect",
    "not_simulated": "Not calibrated, as the simulated evidence never decided it",
}


def percent(share: float) -> str:
    """To a tenth of a point at either end, where rounding would hide a rare event."""
    return f"{share:.0%}" if share in (0, 1) or 0.1 <= share <= 0.99 else f"{share:.1%}"


def rate_text(rate: Rate) -> str:
    if rate.undecided == rate.runs:
        return "undecided"
    low, high = (percent(bound).removesuffix("%") for bound in rate.ci)
    return f"{percent(rate.share)} [{low}, {high}]"


def method(calibration: Calibration) -> str:
    null, *planted = calibration.rows[0].rates
    return (
        f"The share of simulated studies that pass, with its exact 95% interval: {null.runs} under "
        f"the null (the false-pass rate) and {planted[0].runs} at each planted effect (the power)."
    )


def label(row: Calibrated) -> str:
    return f"{row.check}: {row.rule}".removesuffix(": ") if row.check else f"{row.kind} {row.id}"


def table_label(row: Calibrated) -> str:
    return named(label(row), row.role) if row.depth == 1 else label(row)


def flag_text(row: Calibrated) -> str:
    if row.flag is None and row.check is None and asserts_the_null(row.rates):
        return "asserts the null"
    return (row.flag or "").replace("_", " ")


def warnings(calibration: Calibration) -> list[str]:
    """A sentence for each kind of flag that was raised."""
    flagged = [row for row in calibration.rows if _is_news(row, calibration)]
    by_flag = {flag: [_flagged(r) for r in flagged if r.flag == flag] for flag in _MEANINGS}
    return [f"{_MEANINGS[flag]}: {'; '.join(rows)}." for flag, rows in by_flag.items() if rows]


def _is_news(row: Calibrated, calibration: Calibration) -> bool:
    """Whether a flag deserves a sentence, and not only its place in the table.

    A simulator plants support, so it seldom reaches another outcome or trips a guard. A check that
    cannot pass says why its claim cannot; any other flag that they share is said once.
    """
    if row.role == "other_band":
        return False
    if row.check is None or row.flag == "cannot_pass":
        return True
    whole = calibration.row(row.kind, row.id)
    return row.role != "guard" and row.depth == 1 and whole is not None and whole.flag != row.flag


def _flagged(row: Calibrated) -> str:
    subject = f"“{label(row)}” in {row.kind} {row.id}" if row.check else label(row)
    if row.flag == "cannot_pass" and row.seen:
        return f"{subject}, whose value ran from {show(row.seen[0])} to {show(row.seen[1])}"
    if row.flag == "passes_by_chance":
        return f"{subject}, in {rate_text(row.rates[0])}"
    if row.flag == "low_power":
        return f"{subject}, at best {rate_text(max(row.rates[1:], key=lambda rate: rate.share))}"
    return subject


def summary(row: Calibrated) -> str:
    """A claim's or gate's rates, in one sentence."""
    if row.flag == "not_simulated":
        return "The simulated evidence never decided it."
    null, largest = row.rates[0], row.rates[-1]
    return (
        f"It passes {null.passes} of {null.runs} simulated studies under the null, and "
        f"{largest.passes} of {largest.runs} at an effect of {largest.effect:g}."
    )


def columns(calibration: Calibration) -> list[str]:
    _, *planted = calibration.rows[0].rates
    return ["Null", *(f"Effect {rate.effect:g}" for rate in planted)]


def plot(calibration: Calibration) -> Figure:
    """A panel for each claim and gate: its pass rate against the effect, over its checks'."""
    wholes = [row for row in calibration.rows if row.check is None]
    wholes = [row for row in wholes if row.flag != "not_simulated"] or wholes
    down = math.ceil(len(wholes) / _MOST_COLUMNS)
    across = math.ceil(len(wholes) / down)
    figure, axes = panels(across, down, height=1.35 + 0.9 / down, sharex=True, sharey=True)
    for ax, whole in zip(axes, wholes, strict=False):
        effects = [rate.effect for rate in whole.rates]
        for row in calibration.rows:
            own = (row.kind, row.id, row.depth) == (whole.kind, whole.id, 1)
            if own and row.role in ("test", "precision"):
                shares = [rate.share for rate in row.rates]
                ax.plot(effects, shares, color=GREY, alpha=0.5, lw=0.8, label="each of its checks")
        low, high = zip(*(rate.ci for rate in whole.rates), strict=True)
        ax.fill_between(effects, low, high, color=COLOURS[0], alpha=0.15, lw=0)
        shares = [rate.share for rate in whole.rates]
        ax.plot(effects, shares, "o-", color=COLOURS[0], ms=3, label="the whole, with 95% interval")
        for level in (ALPHA, POWER):
            draw_threshold(ax, level, f"{ALPHA:.0%} and {POWER:.0%}")
        ax.set(title=label(whole), ylim=(-0.04, 1.04))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    for ax in axes[len(wholes) :]:
        ax.remove()
    for ax in figure.axes[-across:]:
        ax.tick_params(labelbottom=True)
    legend = {str(line.get_label()): line for ax in figure.axes for line in ax.lines}
    figure.legend(legend.values(), legend.keys(), loc="outside upper center", ncols=len(legend))
    figure.supxlabel("Planted effect (0 is the null)", size="medium")
    figure.supylabel("Runs that pass", size="medium")
    return figure
