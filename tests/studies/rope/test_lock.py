"""The decisions before the ablations: lock, doses, floor, fallback and pruning."""

from collections import Counter
from itertools import product

import pandas as pd
import pytest
from rope_support import LONG, MODELS, Given, design_of, inputs_of

from claimlock.studies.rope import plan
from claimlock.studies.rope.analyze.doses import lowest_safe_gain
from claimlock.studies.rope.analyze.floor import floor, pilot_floor, screen
from claimlock.studies.rope.analyze.lock import lock, option_a

pytestmark = pytest.mark.usefixtures("project")
OFFSETS = (8, 12, 16, 24, 32, 48, 64, 96, 128)


def sweep(passes):
    rows = [
        ("offsets", model, task, span, seed, 0.2 if passes(model, task, span, seed) else 0.12)
        for model, task, span, seed in product(MODELS, LONG, OFFSETS, range(3))
    ]
    columns = ["panel", "model", "task", "span", "seed", "accuracy"]
    return Given(rows=pd.DataFrame(rows, columns=columns))


def like_the_published(model, task, span, seed):
    """Retrieval reaches 32 in Llama and 16 in OLMo, and TinyLlama hardly copies at all."""
    if task == "long_range_retrieval":
        return span <= {"llama-3.2-1b": 32, "olmo-1b": 16, "tinyllama-1.1b": 12}[model]
    return seed == 0 if model == "tinyllama-1.1b" else span <= 12 and seed != 1


def locked(passes, name="rope-1b"):
    return lock(inputs_of(design_of(name), sweep=sweep(passes)))


def test_a_sweep_like_the_published_one_locks_8_and_12():
    findings = locked(like_the_published)
    decided = findings.documents["long_offset_lock"]
    assert (decided.status, decided.selected_long_offsets) == ("ok", (8, 12))
    assert (decided.fallback_spans, decided.active_long_tasks) == ((8,), LONG)
    assert findings.estimates["lock.span_overlap"] is True


def test_a_gap_ends_the_prefix():
    decided = locked(lambda m, t, span, s: span != 24).documents["long_offset_lock"]
    assert decided.selected_long_offsets == (8, 12, 16)
    decided = locked(lambda m, t, span, s: span != 12).documents["long_offset_lock"]
    assert (decided.status, decided.selected_long_offsets) == ("failed", (8,))


def test_only_the_fallback_policy_locks_on_retrieval_alone():
    def retrieval_only(model, task, span, seed):
        return task == "long_range_retrieval" and span <= 16

    assert locked(retrieval_only).documents["long_offset_lock"].status == "failed"
    decided = locked(retrieval_only, "rope-7b").documents["long_offset_lock"]
    assert (decided.status, decided.selected_long_offsets) == ("ok", (8, 12, 16))
    assert decided.lock_resolution_mode == "retrieval_only_fallback"
    cells = plan.baselines(inputs_of(design_of("rope-7b"), locked(retrieval_only, "rope-7b")))
    assert "delayed_copy" not in {cell.labels["task"] for cell in cells}

    strict = locked(like_the_published, "rope-7b").documents["long_offset_lock"]
    assert (strict.lock_resolution_mode, strict.active_long_tasks) == ("strict_two_task", LONG)


def test_option_a_writes_a_memo_and_no_lock():
    findings = option_a(inputs_of(design_of(), extended_sweep=sweep(like_the_published)))
    assert list(findings.documents) == ["option_a_memo"]
    memo = findings.documents["option_a_memo"]
    assert memo["decision"] == "viable_ge_32"
    assert {"model": "olmo-1b", "task": LONG[1], "offset": 16} in memo["farthest_feasible_offset"]
    near = option_a(inputs_of(design_of(), extended_sweep=sweep(lambda m, t, span, s: span < 32)))
    assert near.estimates == {"option_a.viable": False}


@pytest.mark.parametrize(
    ("kept", "gain"),
    [((0.1, 0.6, 0.9), 0.5), ((0.7, 0.4, 0.9), 0.9), ((0.0, 0.1, 0.2), 0.9), ((0.5, 1, 1), 0)],
)
def test_the_dose_is_the_lowest_gain_from_which_all_keep_enough(kept, gain):
    assert lowest_safe_gain(pd.Series(kept, index=[0, 0.5, 0.9]), 0.5) == gain


def measured(cells, accuracy):
    return Given(rows=pd.DataFrame([c.labels | {"accuracy": accuracy(c.labels)} for c in cells]))


def test_status_counts_the_published_matrix_with_no_download(project, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    phases = {phase["phase"]: phase for phase in project.status("rope-1b")["phases"]}
    assert (phases["2A"]["cells"], phases["2B"]["cells"]) == (231, 1932)
    assert [panel["cells"] for panel in phases["2B"]["panels"]] == [924, 756, 252]


def test_the_published_floor_pattern_prunes_640_and_keeps_1292():
    design, decided = design_of(), locked(like_the_published)
    baselines = list(plan.baselines(inputs_of(design, decided)))
    bridge = [cell.labels for cell in baselines if cell.labels["panel"] == "span_bridge"]

    def accuracy(labels):
        weak = (labels["model"], labels["task"]) == ("tinyllama-1.1b", "delayed_copy")
        return 0.14 if (weak and labels["seed"] < 6) or labels in bridge[:116] else 0.3

    first = measured(baselines, accuracy)
    retests = list(
        plan.fallback(inputs_of(design, decided, screen(inputs_of(design, baselines=first))))
    )
    assert [cell.spans for cell in retests] == [(8,)] * 6

    floors = floor(inputs_of(design, baselines=first, fallback=measured(retests, accuracy)))
    after = inputs_of(design, decided, floors)
    kept = len(baselines) + len(list(plan.ablations(after))) + len(list(plan.perplexity(after)))
    assert (1932 - kept, kept) == (640, 1292)


def test_a_baseline_that_passes_at_the_fallback_takes_its_ablations_there():
    design, decided = design_of(), locked(like_the_published)

    def accuracy(labels):
        weak = labels["task"] == "delayed_copy" and labels["seed"] == 3 and not labels["fallback"]
        return 0.1 if weak else 0.3

    first = measured(plan.baselines(inputs_of(design, decided)), accuracy)
    retests = plan.fallback(inputs_of(design, decided, screen(inputs_of(design, baselines=first))))
    floors = floor(inputs_of(design, baselines=first, fallback=measured(retests, accuracy)))
    cells = plan.ablations(inputs_of(design, decided, floors))
    spans = Counter(cell.spans for cell in cells if cell.labels["task"] == "delayed_copy")
    assert spans == {(8,): 3 * 10, (8, 12): 3 * 6 * 10}


def test_rope_decides_the_floor_on_other_sequences():
    design = design_of("rope")
    baselines = plan.baselines(inputs_of(design))

    def accuracy(labels):
        return (
            0.05
            if (labels["stream"], labels["seed"] % 2) in (("floor", 0), ("contrast", 1))
            else 0.5
        )

    decision = floor(inputs_of(design, baselines=measured(baselines, accuracy))).documents["floor"]
    assert {group.seed % 2 for group in decision.floor_limited} == {0}


@pytest.mark.parametrize(
    ("weak_seeds", "weak", "threshold", "pass_rate"),
    [(2, 0.14, 0.15, 5 / 7), (3, 0.14, 0.13, 1), (3, 0.12, 0.13, 4 / 7)],
)
def test_the_pilot_calibrates_the_floor(weak_seeds, weak, threshold, pass_rate):
    design = design_of()
    cells = list(plan.pilot_baselines(inputs_of(design)))
    pilot = measured(cells, lambda labels: weak if labels["seed"] < weak_seeds else 0.3)
    findings = pilot_floor(inputs_of(design, pilot_baselines=pilot))
    assert findings.estimates["pilot.floor.threshold"] == threshold
    assert findings.estimates["pilot.floor.pass_rate"] == pytest.approx(pass_rate)
    later = floor(inputs_of(design, findings, baselines=pilot))
    assert later.estimates["floor.threshold"] == threshold
