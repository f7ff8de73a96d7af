"""The gate's documents, under the original study's names. The board is their only judge."""

from collections.abc import Iterable, Iterator
from typing import Any

from claimlock.gates.board import Board, ClaimResult
from claimlock.gates.checks import Judgement
from claimlock.study import Inputs

from .conditions import HYPOTHESES
from .design import Design

#: The claim whose checks are the criteria of Phase 2B.
SUCCESS = "confirmatory_success"
Json = dict[str, Any]


def documents(inputs: Inputs[Design], board: Board) -> dict[str, Json]:
    written = {
        "gate_evaluation": gate_evaluation(inputs, board),
        "decision_summary": decision_summary(inputs.design, board),
        "promotion_guard": promotion_guard(inputs.design, board),
        "claim_guard": claim_guard(board),
    }
    identity = {"format": 1, "registration_sha256": board.registration_sha256}
    return {name: identity | content for name, content in written.items()}


def gate_evaluation(inputs: Inputs[Design], board: Board) -> Json:
    value, names = board.estimates.get, [hypothesis.name for hypothesis in HYPOTHESES]

    def effect(name: str) -> Json:
        return {"effect": value(name), "ci": board.intervals.get(name)}

    by_hypothesis = _criteria(board)
    closest = max(by_hypothesis.values(), key=lambda c: sum(map(bool, c.values())), default={})
    transfer = _claim(board, "H5")
    lock = inputs.document("long_offset_lock") or {}
    return {
        "criteria": closest | {"transfer_1_of_3": _passed(transfer)},
        "criteria_by_hypothesis": by_hypothesis,
        "confirmatory_success": _confirmed(board),
        **{
            name: effect(f"{name}.effect")
            | {key: value(f"{name}.{key}") for key in ("p", "p_holm")}
            | {"label": _outcome(board, name.upper()), "n_pooled": value(f"{name}.units")}
            for name in names
        },
        "h3_rate_point": value("h3.rate"),
        "h3_ci_gated_pass_rate": value("h3.ci_gated_rate"),
        "h3_centred_rate": value("h3.centred.rate"),
        "model_rows": inputs.table("reanalysis", "models").to_dict("records"),
        "headroom_normalized_diagnostic": {
            "long_over_short_headroom": value("headroom.ratio"),
            **{
                name: {by: effect(f"{name}.{by}_normalised") for by in ("baseline", "headroom")}
                for name in names
            },
        },
        "headroom_confound_risk": value("headroom.confound_risk"),
        "h12_endpoint_adjudication": {
            "policy": inputs.design.endpoint,
            "policy_pass": {name: _passed(_claim(board, name.upper())) for name in names},
        },
        "feasibility_conditioned_subset": {
            "models": [name for name in str(value("subset.models") or "").split(", ") if name],
            **{n: effect(f"{n}.subset_effect") | {"p": value(f"{n}.subset_p")} for n in names},
        },
        "cluster_sensitivity": {
            name: effect(f"{name}.cluster_effect")
            | {key: value(f"{name}.cluster_{key}") for key in ("p_holm", "evaluable", "disagrees")}
            for name in names
        },
        "power_detectability": {
            key: value(f"power.{key}") for key in ("pooled_mde", "worst_model_mde", "underpowered")
        },
        "span_overlap_diagnostic": {
            "overlap": value("lock.span_overlap"),
            "locked_offsets": lock.get("selected_long_offsets"),
        },
    }


def decision_summary(design: Design, board: Board) -> Json:
    hypotheses = {name: _outcome(board, name) for name in ("H1", "H2", "H3", "H4", "H5")}
    selectivity = {
        f"{h.name.upper()}_selectivity": board.estimates.get(f"{h.name}.selectivity")
        for h in HYPOTHESES
    }
    waiting = {item.step for item in board.evidence if item.missing}
    return {
        "phase": "2B",
        "run_id": board.registration,
        "hypotheses": hypotheses | selectivity,
        "h12_endpoint_policy": design.endpoint,
        "confirmatory_applicability": len(design.models) > 1,
        "confirmatory_promotion_eligible": _confirmed(board),
        "gate": (
            "blocked_centered_pending"
            if waiting == {"centred_kernels"}
            else _outcome(board, SUCCESS)
        ),
    }


def promotion_guard(design: Design, board: Board) -> Json:
    """A later phase may be promoted only behind a confirmed Phase 2B, and with enough seeds."""

    def eligible(phase: str) -> bool:
        panels = [panel for panel in design.panels.values() if panel.phase == phase]
        fewest = min(len(panel.seeds or design.seeds) for panel in panels) if panels else 0
        return _confirmed(board) and fewest >= design.criteria.min_seeds

    known = _passed(_claim(board, SUCCESS)) is not None
    return {
        "advancement_policy": "analysis_only",
        "phase2b_confirmatory_pass_observed": _confirmed(board) if known else "unknown",
        "downstream": {
            f"phase{phase.lower()}_confirmatory_promotion_eligible": eligible(phase)
            for phase in ("2C", "2D")
        },
    }


def claim_guard(board: Board) -> Json:
    return {
        "training_variance_not_measured": True,
        "inference_scope": "task_sampling_variability_only",
        "blocked_claim_categories": [c.id for c in board.claims if c.tier == "out_of_scope"],
    }


def _claim(board: Board, name: str) -> ClaimResult | None:
    return next((claim for claim in board.claims if claim.id == name), None)


def _outcome(board: Board, name: str) -> str:
    claim = _claim(board, name)
    return claim.outcome or claim.status if claim else "not_registered"


def _passed(claim: ClaimResult | None) -> bool | None:
    return claim.supported if claim and claim.outcome else None


def _confirmed(board: Board) -> bool:
    claim = _claim(board, SUCCESS)
    return bool(claim and claim.supported and claim.status == "adjudicated")


def _criteria(board: Board) -> dict[str, dict[str, bool | None]]:
    """For each hypothesis, the criteria that it must meet alone, with those that both share."""
    claim = _claim(board, SUCCESS)
    checks = claim.checks if claim else ()
    own = {check.name: check.parts for check in _walk(checks) if check.name in ("H1", "H2")}
    shared = tuple(check for check in checks if not check.parts)
    return {name: {c.name: c.holds for c in (*parts, *shared)} for name, parts in own.items()}


def _walk(checks: Iterable[Judgement]) -> Iterator[Judgement]:
    for check in checks:
        yield check
        yield from _walk(check.parts)
