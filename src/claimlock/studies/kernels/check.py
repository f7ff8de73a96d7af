"""Refusing a design whose corpora or lengths do not suit its models, before any is loaded."""

from collections import defaultdict

from claimlock.models.loading import load_tokenizer
from claimlock.models.scan import require_fit, text_config
from claimlock.study import Inputs
from claimlock.tasks.tokens import Pools

from . import plan
from .design import Design
from .sequences import survey_sequences


def check(design: Design) -> None:
    by_source = defaultdict(list)
    for cell in plan.survey(Inputs(design)):
        by_source[cell.model.id].append(cell)
    longest = max(*design.lengths, design.ablation.length if design.ablation else 0)
    for name, cells in by_source.items():
        config, tokenizer = text_config(cells[0].model), load_tokenizer(cells[0].model)
        highest = max(int(survey_sequences(cell, tokenizer)[1].max()) for cell in cells)
        require_fit(name, config, length=longest, highest_id=highest)
        if test := design.ablation:
            Pools.of(tokenizer, keys=test.pools, values=test.pools, markers=0)
