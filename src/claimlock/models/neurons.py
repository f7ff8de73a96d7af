"""A decoder's MLP neurons: what they write, and how they respond at the last token of a prompt.

The parts are found by watching one forward pass, so no family of models is listed here.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.models.anatomy import call_order, matrix
from claimlock.models.batching import in_batches
from claimlock.models.loading import Decoder
from claimlock.models.prefixes import Prompt, Rows, as_trees, by_length
from claimlock.models.products import linear

#: `(layer, numbers of some prompts, their values at the last token)`
Reader = Callable[[int, Tensor, Tensor], None]
Site = Literal["activations", "residual"]

#: Neurons by tokens in one block of the product behind `output_tokens`.
_BLOCK = (512, 8192)


@dataclass(frozen=True)
class Layer:
    block: nn.Module
    #: The MLP's first projection: its gate, if it has one.
    first: nn.Module
    down: nn.Module

    @property
    def columns(self) -> Tensor:
        """[neurons, model width]: what each neuron writes."""
        return matrix(self.down).T

    @property
    def gate_rows(self) -> Tensor:
        """[neurons, model width]. A fused projection holds the gate's rows first."""
        return matrix(self.first)[: len(self.columns)]


class _DeepEnoughError(Exception):
    """Ends a forward pass after the last layer that is read."""


class Neurons:
    def __init__(self, decoder: Decoder, bench: Bench) -> None:
        self.net, self.bench = decoder.net, bench
        self.layers, self.final_norm = _anatomy(decoder)
        self.width = len(self.layers[0].columns)
        head: Any = self.net.get_output_embeddings()
        #: Without the rows that only pad the vocabulary.
        self.unembedding: Tensor = head.weight[: len(decoder.tokenizer)]

    @torch.inference_mode()
    def output_tokens(self, layer: int, count: int) -> Tensor:
        """[neurons, count]: the tokens that each neuron promotes most, best first."""
        return top_products(self.layers[layer].columns, self.unembedding, count)

    @torch.inference_mode()
    def lens_ranks(self, residual: Tensor, tokens: Sequence[Sequence[int]]) -> list[int]:
        """For each residual, the best rank of its tokens under the logit lens. The top is 1."""
        device = next(self.final_norm.parameters(), residual).device
        normed = self.final_norm(residual.to(device, self.net.dtype))
        logits = linear(normed.to(self.unembedding.device), self.unembedding)
        return [
            1 + int((row > row[list(own)].max()).sum())
            for row, own in zip(logits, tokens, strict=True)
        ]

    @torch.inference_mode()
    def read(self, prompts: Sequence[Prompt], layers: Sequence[int], **readers: Reader) -> None:
        """Show the reader of each site, batch by batch, its values for some distinct prompts."""
        if not prompts:
            return
        arrange = as_trees if self._follows_trees(prompts, max(layers)) else by_length
        for rows in arrange(prompts):
            in_batches(
                partial(self._run, rows, layers, readers),
                len(rows.tokens),
                length=rows.tokens.shape[1],
                device=self.net.device,
                bench=self.bench,
            )

    def _follows_trees(self, prompts: Sequence[Prompt], layer: int) -> bool:
        """Whether trees give what plain rows give. A window or a positional bias can prevent it."""
        longest = max(prompts, key=len)
        # The second prompt branches off early, so that the first lies apart from its own start.
        probe = [longest, (*longest[:1], *[0] * 8)]
        found: list[Tensor] = []

        def keep(layer: int, numbers: Tensor, values: Tensor) -> None:
            found.append(values[numbers == 0])

        self._run(next(by_length(probe[:1])), [layer], {"activations": keep})
        try:
            self._run(next(as_trees(probe)), [layer], {"activations": keep})
        except ValueError, RuntimeError:  # the model takes no mask of this shape
            return False
        plain, tree = found
        tolerance = max(1e-3, 8 * torch.finfo(self.net.dtype).eps)
        return plain.shape == tree.shape and bool((plain - tree).norm() <= tolerance * plain.norm())

    def _run(
        self,
        rows: Rows,
        layers: Sequence[int],
        readers: dict[str, Reader],
        part: slice = slice(None),
    ) -> None:
        rows = rows[part]
        places = (rows.ends.flatten() >= 0).nonzero()[:, 0]
        numbers = rows.ends.flatten()[places]
        last = max(layers), "residual" if "residual" in readers else "activations"

        def show(layer: int, site: Site, values: Tensor) -> None:
            if site in readers:
                ends = values.flatten(0, -2).index_select(0, places.to(values.device))
                readers[site](layer, numbers, ends.float())
            if (layer, site) == last:
                raise _DeepEnoughError

        def before_down(layer: int, module: nn.Module, args: Any) -> None:
            show(layer, "activations", args[0])

        def after_block(layer: int, module: nn.Module, args: Any, output: Any) -> None:
            show(layer, "residual", output[0] if isinstance(output, tuple) else output)

        with ExitStack() as hooks, suppress(_DeepEnoughError):
            for layer in layers:
                down, block = self.layers[layer].down, self.layers[layer].block
                hooks.enter_context(down.register_forward_pre_hook(partial(before_down, layer)))
                hooks.enter_context(block.register_forward_hook(partial(after_block, layer)))
            self.net(**rows.model_inputs(self.net.device, self.net.dtype))


def top_products(columns: Tensor, unembedding: Tensor, count: int) -> Tensor:
    """The `count` best rows of `unembedding` for each of `columns`, a block at a time."""
    parts = columns.to(unembedding.device).float().contiguous().split(_BLOCK[0])
    scores, tokens = [], []
    for start in range(0, len(unembedding), _BLOCK[1]):
        block = unembedding[start : start + _BLOCK[1]].float()
        best = [linear(part, block).topk(min(count, len(block))) for part in parts]
        scores.append(torch.cat([found.values for found in best]))
        tokens.append(torch.cat([found.indices for found in best]) + start)
    order = torch.cat(scores, 1).topk(min(count, len(unembedding))).indices
    return torch.cat(tokens, 1).gather(1, order).cpu()


def _anatomy(decoder: Decoder) -> tuple[list[Layer], nn.Module]:
    """Each block's last projection is its MLP's output, and the last norm is the final one."""
    net = decoder.net
    refusal = InputError(
        f"Model '{decoder.name}' ({net.config.model_type}) does not have one dense MLP of the same "
        "width in each layer, so it has no neurons to label. Choose another model."
    )
    called = call_order(net)
    depth = net.config.get_text_config().num_hidden_layers
    lists = (m for m in net.modules() if isinstance(m, nn.ModuleList) and len(m) == depth)
    blocks = next((found for found in lists if found[0] in called), None)
    if blocks is None or any("expert" in name for name, _ in blocks.named_parameters()):
        raise refusal

    layers = []
    for block in blocks:
        inside = set(block.modules())
        *earlier, down = (m for m in called if m in inside and isinstance(m, nn.Linear | Conv1D))
        siblings = next(list(m.children()) for m in inside if down in m.children())
        widths = (matrix(down).shape[1], 2 * matrix(down).shape[1])
        first = next((m for m in earlier if m in siblings and len(matrix(m)) in widths), None)
        if first is None:
            raise refusal
        layers.append(Layer(block, first, down))
    head: Any = net.get_output_embeddings()
    if {layer.columns.shape for layer in layers} != {(len(layers[0].columns), head.in_features)}:
        raise refusal

    after_blocks = called[called.index(blocks[-1]) + 1 :]
    norms: Iterator[nn.Module] = (m for m in after_blocks if "Norm" in type(m).__name__)
    return layers, next(norms, nn.Identity())
