"""Greedy generation in batches, with no padding.

The prefix that all prompts share is computed once, and so are the stems that only some share. Rows
then advance in step: one that has used up its prompt writes while longer ones still read, and a
finished row leaves the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import GenerationConfig, PreTrainedModel

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.models.batching import in_batches
from claimlock.models.completion import Completion, Decoding
from claimlock.models.loading import Decoder
from claimlock.models.prefix_cache import ATTENTION, STEP_TOKENS, PrefixCache
from claimlock.models.stems import read_stems
from claimlock.models.streamline import streamline
from claimlock.models.tap import in_float32

#: A batch may cache this much for each token that `in_batches` would give one forward pass.
_CACHE_BYTES = 400_000


@dataclass(frozen=True)
class Writer:
    """A decoder that completes prompts. It takes over its attention, and streamlines it."""

    decoder: Decoder
    bench: Bench

    @torch.inference_mode()
    def complete(self, prompts: Sequence[str], decoding: Decoding) -> list[Completion]:
        encoded = self._encode(prompts, decoding)
        rows = sorted(set(encoded), key=lambda row: (len(row), row))
        if self._shares_prefix:
            written = self._in_step(rows, decoding)
        else:
            written = [self._alone(row, decoding) for row in rows]
        completions = dict(zip(rows, written, strict=True))
        return [completions[row] for row in encoded]

    def _encode(self, prompts: Sequence[str], decoding: Decoding) -> list[tuple[int, ...]]:
        tokenizer, name = self.decoder.tokenizer, self.decoder.name
        if decoding.chat:
            if not tokenizer.chat_template:
                raise InputError(f"Model '{name}' has no chat template. Set 'chat: false'.")
            prompts = [_as_chat(tokenizer, prompt, decoding) for prompt in prompts]
        # A chat template writes its own BOS.
        rows = tokenizer(list(prompts), add_special_tokens=not decoding.chat)["input_ids"]
        needed = max(map(len, rows)) + decoding.max_tokens
        config = self.decoder.net.config.get_text_config()
        if needed > (context := getattr(config, "max_position_embeddings", needed)):
            raise InputError(
                f"Model '{name}' reads {context} tokens, and the longest prompt with its answer "
                f"needs {needed}. Shorten the prompts, or lower max_tokens."
            )
        return [tuple(row) for row in rows]

    def _in_step(self, rows: list[tuple[int, ...]], decoding: Decoding) -> list[Completion]:
        net = self.decoder.net
        columns = zip(*(row[:-1] for row in rows), strict=False)
        shared = [column[0] for column in takewhile(lambda c: len(set(c)) == 1, columns)]
        prefix = PrefixCache(net, len(shared)) if shared else None
        if prefix:
            prefix.read(torch.tensor([shared]))
        rests = [row[len(shared) :] for row in rows]
        row_bytes = (len(rests[-1]) + decoding.max_tokens) * self._cached_bytes
        batches = in_batches(
            lambda batch: self._batch(rests[batch], prefix, decoding),
            len(rests),
            length=max(4, row_bytes // _CACHE_BYTES),
            device=net.device,
            bench=self.bench,
        )
        return [completion for batch in batches for completion in batch]

    def _batch(
        self, prompts: list[tuple[int, ...]], prefix: PrefixCache | None, decoding: Decoding
    ) -> list[Completion]:
        cache = PrefixCache(self.decoder.net, len(prompts[-1]) + decoding.max_tokens, prefix)
        tokens = [list(prompt) for prompt in prompts]
        done: dict[int, Completion] = {}
        live, start = list(range(len(prompts))), read_stems(cache, prompts)
        while live:
            end = min(start + max(1, STEP_TOKENS // len(live)), *(len(tokens[i]) for i in live))
            writing = [row for row, i in enumerate(live) if len(tokens[i]) == end]
            logits = cache.feed(torch.tensor([tokens[i][start:end] for i in live]), writing)
            for row, token in zip(writing, logits.argmax(-1).tolist(), strict=True):
                i = live[row]
                tokens[i].append(token)
                if completion := self._finished(tokens[i][len(prompts[i]) :], decoding):
                    done[i] = completion
            if finished := {row for row in writing if live[row] in done}:
                live = [live[row] for row in cache.drop(finished, len(live))]
            start = end
        return [done[i] for i in range(len(prompts))]

    def _alone(self, prompt: tuple[int, ...], decoding: Decoding) -> Completion:
        """transformers' own loop, for a model with recurrent layers or attention of its own."""
        net: Any = self.decoder.net
        # The model's own settings may ask for sampling or penalties.
        net.generation_config = GenerationConfig(eos_token_id=self._ends or None)
        tokens = torch.tensor([prompt], device=net.device)
        output = net.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=decoding.max_tokens,
            stopping_criteria=[
                lambda ids, *_, **__: bool(self._finished(ids[0, len(prompt) :].tolist(), decoding))
            ],
        )
        return self._completion(output[0, len(prompt) :].tolist(), decoding)

    def _finished(self, written: list[int], decoding: Decoding) -> Completion | None:
        full = len(written) == decoding.max_tokens
        if not (full or decoding.stop or written[-1] in self._ends):
            return None
        completion = self._completion(written, decoding)
        return completion if full or not completion.truncated else None

    def _completion(self, written: list[int], decoding: Decoding) -> Completion:
        ended = written[-1] in self._ends
        text = self.decoder.tokenizer.decode(
            written[:-1] if ended else written, skip_special_tokens=True
        )
        answer = decoding.before_stop(text)
        return Completion(answer, truncated=not ended and answer == text)

    @cached_property
    def _ends(self) -> list[int]:
        listed = self.decoder.net.generation_config.eos_token_id
        ends = listed if isinstance(listed, list) else [listed]
        return sorted({*ends, self.decoder.tokenizer.eos_token_id} - {None})

    @cached_property
    def _cached_bytes(self) -> int:
        """Of one token's keys and values."""
        cache = PrefixCache(self.decoder.net, 1)
        cache.feed(torch.tensor([[2]]), wanted=[])
        return sum(layer.own.nbytes for layer in cache.stack)

    @cached_property
    def _shares_prefix(self) -> bool:
        """Whether the prefix cache gives the logits of this model's own attention."""
        net = self.decoder.net
        own = net.config._attn_implementation
        tokens = torch.arange(2, 14, device=net.device)[None]
        with in_float32(net):
            net.set_attn_implementation("eager")
            expected = net(tokens, use_cache=False).logits[:, -1]
        streamline(net, few_rows=True)
        with in_float32(net):
            try:
                error = (_through_prefix(net, tokens) - expected).norm()
            except AttributeError, LookupError, RuntimeError, TypeError, ValueError:
                error = torch.inf  # its layers keep some other state than keys and values
        if error <= 2e-3 * expected.norm():
            return True
        net.set_attn_implementation(own)
        return False


def _through_prefix(net: PreTrainedModel, tokens: torch.Tensor) -> torch.Tensor:
    net.set_attn_implementation(ATTENTION)
    first, second = tokens.chunk(2, dim=1)
    prefix = PrefixCache(net, first.shape[1])
    prefix.feed(first, wanted=[])
    return PrefixCache(net, second.shape[1], prefix).feed(second, wanted=[0])


def _as_chat(tokenizer: Any, prompt: str, decoding: Decoding) -> str:
    def render(messages: list[dict[str, str]]) -> str:
        return str(
            tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        )

    try:
        return render(decoding.messages(prompt))
    except TemplateError:  # Gemma's template has no system role
        return render([{"role": "user", "content": f"{decoding.system}\n\n{prompt}"}])
