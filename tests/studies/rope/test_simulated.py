"""H3 to H5, the pilot and the panels, on simulated evidence."""

import numpy as np
import pandas as pd
import pytest
from rope_support import board_of, design_of, inputs_of

from claimlock.gates.board import StepEvidence
from claimlock.studies.rope.analyze.transfer import Bins
from claimlock.studies.rope.documents import decision_summary, documents, promotion_guard
from claimlock.studies.rope.simulate import simulate


@pytest.fixture(autouse=True)
def quick(project):
    """rope-1b with fewer resamples."""
    inference = {"resamples": 499, "flips": 499}
    project.register("quick", {"extends": "rope-1b", "design": {"inference": inference}})


def evidence(name, effect):
    return simulate(design_of(name), effect, np.random.default_rng(1))


def outcomes(board, *names):
    return [board.claim(name).outcome for name in names]


@pytest.mark.parametrize(("effect", "outcome"), [(0.15, "pass"), (0, "fail")])
def test_a_planted_effect_passes_and_a_null_fails(effect, outcome):
    board = board_of("rope", evidence("rope", effect))
    assert outcomes(board, "H1", "H2", "H3", "confirmatory_success") == [outcome] * 4
    board = board_of("rope-transfer", evidence("rope-transfer", 4 * effect / 3))
    assert outcomes(board, "H4", "H5") == [outcome] * 2
    assert {board.claim(name).status for name in ("H4", "H5")} == {"non_confirmatory"}
    assert board_of("quick", evidence("quick", effect)).gate("auto_advance").open is bool(effect)


def test_a_kernel_shift_with_no_damage_does_not_support_h3():
    tables = evidence("rope", 0.15)
    tables["ablations"]["rows"]["accuracy"] = 1.0
    assert board_of("rope", tables).estimates["h3.rate"] == 0


def test_too_few_seeds_give_h3_no_rate():
    tables = evidence("rope", 0.15)
    few = design_of("rope").seeds[:4]
    tables = {s: {n: t[t.seed.isin(few)] for n, t in step.items()} for s, step in tables.items()}
    claim = board_of("rope", tables).claim("H3")
    assert claim.outcome is None
    assert "no group has 5 seeds" in claim.reason


def test_lengths_that_drift_fail_the_audit():
    tables = evidence("rope", 0.15)
    cells = tables["ablations"]["cell"]
    cells["lengths"] = [lengths * 1.2 for lengths in cells.lengths]
    board = board_of("rope", tables)
    assert outcomes(board, "H1", "confirmatory_success") == ["pass", "fail"]
    assert board.estimates["audit.norm_drift"] == pytest.approx(0.2, abs=0.01)


def test_two_hypotheses_cannot_share_the_criteria():
    """H1 is large but no larger than a random removal's; H2 beats random, but is too small."""
    tables = evidence("rope", 0.15)
    rows = tables["ablations"]["rows"]
    short = rows.task.str.endswith("near")
    rows["accuracy"] = 0.45 - 0.15 * (short & rows.condition.str.contains("high_strong|random"))
    rows["accuracy"] -= 0.04 * (~short & (rows.condition == "ablate_low_strong"))
    board = board_of("rope", tables)
    assert board.claim("confirmatory_success").outcome == "fail"
    written = documents(inputs_of(design_of("rope")), board)["gate_evaluation"]
    h1, h2 = written["criteria_by_hypothesis"].values()
    assert all(h1[name] or h2[name] for name in h1)
    assert [name for name, met in h1.items() if not met] == ["specificity_advantage_2_of_3"]


def test_h5_needs_the_predicted_direction():
    tables = evidence("rope-transfer", 0.2)
    swap = {"ablate_high_strong": "ablate_low_strong", "ablate_low_strong": "ablate_high_strong"}
    tables["perplexity"]["rows"]["condition"] = tables["perplexity"]["rows"].condition.replace(swap)
    assert board_of("rope-transfer", tables).claim("H5").outcome == "fail"


def test_h5_is_not_evaluable_on_bins_that_hardly_differ():
    tables = evidence("rope-transfer", 0.2)
    tables["perplexity"]["rows"]["locality_16"] *= 0.1
    assert board_of("rope-transfer", tables).claim("H5").status == "not_evaluable"


def test_bins_give_perplexity_with_quartiles_weighted_equally():
    rng = np.random.default_rng(0)
    locality = rng.random(400)
    nll = rng.exponential(2, 400) + 0.5 * locality
    bins = Bins.of(nll, [locality, -locality])
    table = pd.DataFrame({"nll": nll, "side": pd.qcut(locality, 4, labels=False)})
    means = table.groupby(["side", pd.qcut(nll, 4, labels=False)]).nll.mean()
    assert bins.perplexities(nll) == pytest.approx(np.exp([means[3].mean(), means[0].mean()]))
    assert (bins.agreement, Bins.of(nll, [locality, locality**2]).agreement) == (0, 1)


def test_the_span_bridge_finds_a_slope_unless_it_is_floor_limited():
    tables = evidence("quick", 0.15)
    rows, baselines = tables["ablations"]["rows"], tables["baselines"]["rows"]
    growing = (rows.span > 0) & (rows.condition == "ablate_low_strong")
    rows.loc[growing, "accuracy"] -= 0.1 * np.log2(rows.span[growing] / 32)
    claim = board_of("quick", tables).claim("span_bridge")
    assert (claim.outcome, claim.estimate) == ("pass", pytest.approx(0.1, abs=0.01))
    baselines.loc[baselines.span > 32, "accuracy"] = 0.1
    assert board_of("quick", tables).claim("span_bridge").status == "not_evaluable"


def test_promotion_needs_a_confirmed_phase_2b_and_seven_seeds():
    design, board = design_of("rope-1b-2c"), board_of("rope", evidence("rope", 0.15))
    claims = [claim.model_copy(update={"status": "adjudicated"}) for claim in board.claims]
    confirmed = board.model_copy(update={"claims": claims})
    panels = {k: panel.model_copy(update={"seeds": None}) for k, panel in design.panels.items()}
    seven = design.model_copy(update={"panels": panels})

    def eligible(design, board):
        return promotion_guard(design, board)["downstream"][
            "phase2c_confirmatory_promotion_eligible"
        ]

    assert eligible(seven, confirmed)
    assert not eligible(design, confirmed)
    assert not eligible(seven, board)
    unknown = promotion_guard(design, board_of("rope", {}))
    assert unknown["phase2b_confirmatory_pass_observed"] == "unknown"


def test_missing_centred_kernels_are_named_as_what_blocks_the_gate():
    waiting = (StepEvidence(step="centred_kernels", cells=924, missing=3),)
    board = board_of("quick", {}).model_copy(update={"evidence": waiting})
    assert decision_summary(design_of(), board)["gate"] == "blocked_centered_pending"
