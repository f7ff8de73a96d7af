"""Whether a design's models and tables suit it, checked before any cell is measured."""

import json
import re

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
lazy from claimlock.models.loading import load_decoder
lazy from claimlock.models.rotary import measure_rotary, require_rotary
lazy from claimlock.models.tap import attach

from .conditions import parse_condition
from .design import Design
lazy from .heads import chosen_heads


def check(design: Design) -> None:
    for panel in (design.panels_of(pilot=False) | design.panels_of(pilot=True)).values():
        operators = {parse_condition(name).operator for name in panel.conditions}
        rotary = panel.unrotated or bool(operators - {"dct"})
        for model in panel.models or design.models:
            _check_model(model, length=panel.length or design.length, rotary=rotary)
            if panel.heads and panel.heads.table.local_files():
                chosen_heads(panel.heads, model.name)
    if design.transfer:
        for model in design.models:
            _check_model(model, length=design.transfer.length, rotary=False)


def _check_model(model: Model, *, length: int, rotary: bool) -> None:
    """A model that is not on this machine, as in an export, was checked where it ran."""
    if not (path := model.local_files().get("config.json")):
        return
    try:
        text = path.read_text("utf-8")
        config = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a model's configuration. Fetch it again.") from error
    limit = config.get("max_position_embeddings") or config.get("n_positions") or length
    if rotary and not re.search(r'"(rope|rotary)_', text):
        _require_rotary(model)
    if length > limit:
        raise InputError(
            f"Model '{model.id}' takes {limit} positions, but a sequence has {length}. Lower the "
            "length."
        )


def _require_rotary(model: Model) -> None:
    """A configuration that is silent on rotation is no proof, so this measures the model."""
    decoder = load_decoder(model, "float32", Bench())
    attach(decoder)
    require_rotary(decoder, measure_rotary(decoder))
