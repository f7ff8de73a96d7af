"""The ablation cell as a careful user would write it with hooks, nnsight and TransformerLens.

Each runs the whole batch at once with no cache, and projects only the targets onto candidates,
so none pays for the full logits. Scaling whole pairs commutes with the rotation, so each edits the
output of the query and key projections.
"""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from nnsight import NNsight
from torch import Tensor
from transformer_lens import TransformerBridge
from transformers import AutoModelForCausalLM


def headless_lens(name: str, dtype: torch.dtype, device: str = "cpu") -> TransformerBridge:
    """It returns the last hidden state. `stop_at_layer` cannot stop after the last block."""
    lens = TransformerBridge.boot_transformers(name, device=device, dtype=dtype)
    lens.unembed.forward = lambda hidden: hidden
    return lens


def peers(
    name: str, dtype: torch.dtype, dims: list[int], device: str
) -> dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]]:
    """Each gives the logits of the candidates at the positions, with `dims` removed."""
    net, other = (
        AutoModelForCausalLM.from_pretrained(name, dtype=dtype, device_map=device) for _ in range(2)
    )
    traced = NNsight(other.base_model)
    lens = headless_lens(name, dtype, device)
    fused = net.config.model_type == "gpt_neox"
    width = net.config.hidden_size // net.config.num_attention_heads
    keep = torch.ones(width, dtype=dtype).index_fill_(0, torch.tensor(dims), 0).to(device)

    def removed(vectors: Tensor, **_) -> Tensor:
        left = vectors * keep
        return left.mul_(vectors.norm(dim=-1, keepdim=True) / left.norm(dim=-1, keepdim=True))

    def edited(output: Tensor) -> Tensor:
        if not fused:
            return removed(output.unflatten(-1, (-1, width))).flatten(-2)
        queries_and_keys = output.unflatten(-1, (-1, 3, width))[..., :2, :]
        queries_and_keys.copy_(removed(queries_and_keys))
        return output

    def projections(base):
        for layer in base.layers:
            if fused:
                yield layer.attention.query_key_value
            else:
                yield from (layer.self_attn.q_proj, layer.self_attn.k_proj)

    def hooks(tokens: Tensor) -> Tensor:
        with ExitStack() as stack:
            for module in projections(net.base_model):
                stack.enter_context(module.register_forward_hook(lambda *call: edited(call[2])))
            return net.base_model(tokens, use_cache=False).last_hidden_state

    def nnsight(tokens: Tensor) -> Tensor:
        with traced.trace(tokens, use_cache=False):
            for module in projections(traced):
                module.output = edited(module.output)
            hidden = traced.output.last_hidden_state.save()
        return hidden

    def transformer_lens(tokens: Tensor) -> Tensor:
        edits = [(lambda hook: hook.endswith(("attn.hook_q", "attn.hook_k")), removed)]
        return lens.run_with_hooks(tokens, fwd_hooks=edits)

    def scored(hidden_of: Callable[[Tensor], Tensor]):
        @torch.no_grad()
        def logits(tokens: Tensor, positions: Tensor, candidates: Tensor) -> Tensor:
            tokens, positions, candidates = (x.to(device) for x in (tokens, positions, candidates))
            hidden = hidden_of(tokens).take_along_dim(positions[..., None], 1).float()
            rows = net.get_output_embeddings().weight[candidates].float()
            return torch.einsum("bnd,bncd->bnc", hidden, rows).cpu()

        return logits

    found = {"hooks": hooks, "nnsight": nnsight, "TransformerLens": transformer_lens}
    return {peer: scored(run) for peer, run in found.items()}
