"""Measuring the study's cells. A feature's number is its layer times the width, plus its index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench, Cell, Measured
from claimlock.evidence.sources import DataFile
from claimlock.models.loading import Decoder, load_decoder
from claimlock.models.neurons import Neurons, Reader
from claimlock.models.products import linear

from .cells import SLOT, Links, Outputs, Pilot, Prompts, Sample, Scoring, Subjects, layers_in
from .pairs import draw, eligible, read_pairs, without

AnyCell = Outputs | Links | Pilot | Subjects | Prompts


def measure(cells: Sequence[AnyCell], bench: Bench) -> Iterator[tuple[Cell, Measured]]:
    scanner = Scanner(load_decoder(cells[0].model, cells[0].precision, bench), bench)
    for cell in cells:
        yield cell, scanner.measure(cell)


class Scanner:
    def __init__(self, decoder: Decoder, bench: Bench) -> None:
        self.decoder, self.neurons = decoder, Neurons(decoder, bench)
        self.depth = len(self.neurons.layers)
        self._read = cache(read_pairs)

    def measure(self, cell: AnyCell) -> Measured:
        match cell:
            case Outputs():
                return {"outputs": self.outputs(layers_in(cell.zone, self.depth), cell.count)}
            case Links():
                return {"links": self.links(cell.lexicon)}
            case Pilot():
                return self.pilot(cell)
            case Subjects():
                layers = layers_in(cell.zone, self.depth)
                return {"subjects": self.scan(cell.subjects, cell.scoring, layers)}
            case Prompts():
                return {"rows": self.prompted(cell)}

    @cached_property
    def texts(self) -> list[str]:
        """Each token by itself, trimmed."""
        ids = [[token] for token in range(len(self.neurons.unembedding))]
        return [text.strip() for text in self.decoder.tokenizer.batch_decode(ids)]

    @cached_property
    def words(self) -> dict[str, list[int]]:
        """The tokens that spell each word, whatever their case and leading space."""
        words = defaultdict(list)
        for token, text in enumerate(self.texts):
            words[text.lower()].append(token)
        return dict(words)

    def encode(self, prompts: Sequence[str]) -> list[tuple[int, ...]]:
        """After one BOS, or failing that EOS: the first position has outsized activations."""
        tokenizer = self.decoder.tokenizer
        start = [t for t in (tokenizer.bos_token_id, tokenizer.eos_token_id) if t is not None][:1]
        encoded = tokenizer(list(prompts), add_special_tokens=False).input_ids if prompts else []
        return [(*start, *tokens) for tokens in encoded]

    def outputs(self, layers: range, count: int) -> pd.DataFrame:
        best = torch.cat([self.neurons.output_tokens(layer, count) for layer in layers]).tolist()
        features = np.arange(len(best)) + layers.start * self.neurons.width
        layer, neuron = np.divmod(features, self.neurons.width)
        tokens = [[*filter(None, dict.fromkeys(self.texts[t] for t in row))] for row in best]
        columns = {"feature": features, "layer": layer, "neuron": neuron, "tokens": tokens}
        return pd.DataFrame(columns).assign(depth=self.depth)

    def links(self, lexicon: DataFile) -> pd.DataFrame:
        pairs = self._read(lexicon.fetch())[["subject", "target"]].drop_duplicates()
        return pairs[pairs.subject.isin(self.words) | pairs.target.isin(self.words)]

    def pilot(self, cell: Pilot) -> Measured:
        def pool_of(sample: Sample) -> pd.DataFrame:
            return eligible(sample, [self._read(file.fetch()) for file in sample.pairs], self.words)

        def drawn(name: str, sample: Sample, pool: pd.DataFrame) -> pd.DataFrame:
            return draw(
                pool,
                sample,
                seed=(name, cell.seed),
                count_tokens=lambda subjects: self._count_tokens(subjects, cell.scoring),
            )

        pool = pool_of(cell.sample)
        for name, sample in sorted(cell.excluded.items()):
            pool = without(pool, drawn(name, sample, pool_of(sample)))
        pairs = drawn(cell.name, cell.sample, pool)
        if pairs.empty:
            raise InputError(
                f"The pilot '{cell.name}' has no pairs to scan with '{cell.model.id}'. A target "
                "must be one of the model's tokens, and a subject must have 'min_tokens'."
            )
        known = self._read(cell.lexicon.fetch()).drop_duplicates("subject").set_index("subject")
        looked_up = pairs.subject.map(known.synset).fillna("")
        pairs["synset"] = pairs.synset.where(pairs.synset != "", looked_up)
        spare = pool[pool.target.isin(self.words) & ~pool.subject.isin(pairs.subject)]
        layers = layers_in(cell.zone, self.depth)
        return {
            "pairs": pairs,
            "subjects": self.scan(sorted(set(pairs.subject)), cell.scoring, layers),
            "spare": spare[["relation", "subject", "target"]],
        }

    def scan(self, subjects: Sequence[str], scoring: Scoring, layers: range) -> pd.DataFrame:
        """A row a subject: the `features` that it selects, and each layer's lowest top score."""
        prompts = self.encode([scoring.prompt.replace(SLOT, subject) for subject in subjects])
        numbers = {prompt: number for number, prompt in enumerate(dict.fromkeys(prompts))}
        top = min(scoring.top, self.neurons.width)
        features = torch.empty(len(numbers), len(layers), top, dtype=torch.int32)
        bars = torch.empty(len(numbers), len(layers))

        def select(layer: int, rows: Tensor, scores: Tensor) -> None:
            values, best = (scores if scoring.signed else scores.abs()).topk(top)
            _require_finite(values, self.decoder)
            chosen = (best + layer * self.neurons.width).masked_fill(values < scoring.floor, -1)
            features[rows, layer - layers.start] = chosen.to("cpu", torch.int32)
            bars[rows, layer - layers.start] = values[:, -1].cpu()

        self.neurons.read(list(numbers), layers, **self._readers(scoring.score, select))
        order = [numbers[prompt] for prompt in prompts]
        selected: NDArray[np.int32] = np.sort(features.flatten(1).numpy())[order]
        return pd.DataFrame(
            {
                "subject": subjects,
                "tokens": self._count_tokens(subjects, scoring),
                "features": [row[row >= 0] for row in selected],
                "bars": list(bars.numpy()[order]),
            }
        )

    def prompted(self, cell: Prompts) -> pd.DataFrame:
        """A row for each item and prompt: its score, and its target's rank under the logit lens."""
        items = pd.DataFrame(cell.items, columns=["layer", "neuron", "entity", "target"])
        templates = [(name, text) for name, texts in cell.conditions.items() for text in texts]
        rows = items.merge(pd.DataFrame(templates, columns=["condition", "template"]), how="cross")
        texts = [text.replace(SLOT, x) for text, x in zip(rows.template, rows.entity, strict=True)]
        prompt, distinct = pd.factorize(pd.Series(self.encode(texts), dtype=object))
        layer_of, neuron_of = rows.layer.to_numpy(), rows.neuron.to_numpy()
        scores, ranks = np.full((2, len(rows)), np.nan)

        def wanted(layer: int, numbers: Tensor) -> tuple[Any, Any]:
            """Which rows this batch answers, and where in it their prompts lie."""
            place = pd.Index(numbers.numpy()).get_indexer(pd.Index(prompt))
            here = np.flatnonzero((place >= 0) & (layer_of == layer))
            return here, place[here]

        def keep_scores(layer: int, numbers: Tensor, values: Tensor) -> None:
            here, place = wanted(layer, numbers)
            scores[here] = values.cpu().numpy()[place, neuron_of[here]]

        readers = self._readers(cell.score, keep_scores)
        score_residual = readers.get("residual")

        def keep_ranks(layer: int, numbers: Tensor, residual: Tensor) -> None:
            if score_residual:
                score_residual(layer, numbers, residual)
            here, place = wanted(layer, numbers)
            targets = [self.words[target] for target in rows.target.iloc[here]]
            ranks[here] = self.neurons.lens_ranks(residual[place], targets)

        layers = sorted(set(layer_of.tolist()))
        self.neurons.read(list(distinct), layers, **readers | {"residual": keep_ranks})
        _require_finite(torch.from_numpy(scores), self.decoder)
        return rows.assign(score=scores, lens_rank=ranks)

    def _readers(self, score: str, use: Reader) -> dict[str, Reader]:
        def project(layer: int, numbers: Tensor, residual: Tensor) -> None:
            gates = self.neurons.layers[layer].gate_rows
            use(layer, numbers, linear(residual.to(gates.device), gates.float()))

        return {"activations": use} if score == "activation" else {"residual": project}

    def _count_tokens(self, subjects: Sequence[str], scoring: Scoring) -> list[int]:
        """Of each subject as the prompt spells it: with a space before it, or without."""
        space = " " * scoring.prompt.partition(SLOT)[0].endswith(" ")
        blank, *spelt = self.encode(["", *(space + subject for subject in subjects)])
        return [len(tokens) - len(blank) for tokens in spelt]


def _require_finite(scores: Tensor, decoder: Decoder) -> None:
    if not scores.isfinite().all():
        raise InputError(
            f"Model '{decoder.name}' gives scores that are not finite. Check its weights, and set "
            "'precision: float32'."
        )
