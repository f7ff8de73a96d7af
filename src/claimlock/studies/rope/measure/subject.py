"""A loaded model, with what the study needs to know of it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import torch

from claimlock.evidence.cell import Bench
from claimlock.models.loading import Decoder, load_decoder
from claimlock.models.rotary import RotaryLayer, measure_rotary
from claimlock.models.tap import attach, in_float32
from claimlock.tasks.tokens import Example, Pools

from ..cells import PoolSizes, RopeCell, TaskCell
from ..examples import examples_of


@dataclass(frozen=True)
class Subject:
    decoder: Decoder
    layers: list[RotaryLayer]

    @classmethod
    def of(cls, cell: RopeCell, bench: Bench) -> Subject:
        decoder = load_decoder(cell.model, cell.precision, bench)
        attach(decoder)
        return cls(decoder, measure_rotary(decoder))

    def examples(self, cell: TaskCell) -> list[Example]:
        if (sizes := cell.pools) not in self._pools:
            self._pools[sizes] = Pools.of(
                self.decoder.tokenizer, keys=sizes.key, values=sizes.value, markers=sizes.marker
            )
        return examples_of(cell, self._pools[sizes], self._weights)

    @cached_property
    def norm(self) -> str:
        """The family of its last norm: LayerNorm ignores a shift of every input, RMSNorm not."""
        net = self.decoder.net
        norms = [module for module in net.modules() if type(module).__name__.endswith("Norm")]
        if not norms:
            return "none"
        weight = next(chain(norms[-1].parameters(), net.get_input_embeddings().parameters()))
        probe = torch.linspace(-1, 1, weight.shape[-1], device=weight.device)[None]
        with in_float32(norms[-1]):
            centres = torch.allclose(norms[-1](probe), norms[-1](probe + 1), atol=1e-3, rtol=1e-3)
        return "layernorm" if centres else "rmsnorm"

    @cached_property
    def _pools(self) -> dict[PoolSizes, Pools]:
        return {}

    @cached_property
    def _weights(self) -> str:
        return self.decoder.model.pin().digest
