"""The register study's model and training as an ordinary PyTorch loop: the fast path's twin."""

import copy
import math
import random

import torch
from torch import nn
from torch.nn import functional

IGNORED = -100


class PlainBlock(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.heads = shape.heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(shape.width), nn.LayerNorm(shape.width)
        self.query, self.key, self.value, self.output = (
            nn.Linear(shape.width, shape.width) for _ in range(4)
        )
        self.mlp_in = nn.Linear(shape.width, shape.mlp_width)
        self.mlp_out = nn.Linear(shape.mlp_width, shape.width)

    def forward(self, x):
        normed = self.attention_norm(x)
        q, k, v = (
            layer(normed).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp_out(functional.gelu(self.mlp_in(self.mlp_norm(x))))


class PlainTransformer(nn.Module):
    def __init__(self, shape, vocabulary_size, seed):
        super().__init__()
        torch.manual_seed(seed)
        self.tokens = nn.Embedding(vocabulary_size, shape.width)
        self.positions = nn.Embedding(shape.positions, shape.width)
        self.blocks = nn.Sequential(*(PlainBlock(shape) for _ in range(shape.blocks)))
        self.norm = nn.LayerNorm(shape.width)
        self.unembedding = nn.Linear(shape.width, vocabulary_size, bias=False)
        self.tokens.weight.data *= shape.embedding_scale
        self.positions.weight.data *= shape.embedding_scale

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        return self.unembedding(self.norm(self.blocks(x)))


def plain_examples(rows, tokens):
    examples = []
    for prompt, target in zip(rows.prompt.str.split(), rows.target.str.split(), strict=True):
        ids = torch.tensor([tokens.index(token) for token in prompt + target])
        labels = ids[1:].clone()
        labels[: len(prompt) - 1] = IGNORED
        examples.append((ids[:-1], labels))
    return examples


def plain_loss(net, examples):
    """The batch is padded only to its own longest row."""
    inputs, labels = zip(*examples, strict=True)
    logits = net(nn.utils.rnn.pad_sequence(inputs, batch_first=True))
    labels = nn.utils.rnn.pad_sequence(labels, batch_first=True, padding_value=IGNORED)
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


def plain_train(rows, tokens, shape, schedule, seed):
    """The model at its best epoch, and the validation loss of each epoch of stage B."""
    net = PlainTransformer(shape, len(tokens), seed)

    def epochs(chosen, count, shuffles):
        examples = plain_examples(rows[chosen], tokens)
        optimiser = torch.optim.AdamW(
            net.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay
        )
        for epoch in range(1, count + 1):
            order = list(examples)
            random.Random(shuffles + epoch).shuffle(order)
            for first in range(0, len(order), schedule.batch):
                optimiser.zero_grad()
                plain_loss(net, order[first : first + schedule.batch]).backward()
                nn.utils.clip_grad_norm_(net.parameters(), schedule.clip)
                optimiser.step()
            yield epoch

    list(epochs(rows.split == "familiarisation", schedule.stage_a_epochs, 100_000 * seed))
    validation = plain_examples(rows[rows.split == "validation"], tokens)
    losses, best, waited, weights = [], math.inf, 0, None
    shuffles = 1_000_000 * seed + 500_000
    for epoch in epochs(rows.split != "validation", schedule.stage_b_epochs, shuffles):
        with torch.no_grad():
            losses.append(plain_loss(net, validation).item())
        waited += 1
        if losses[-1] < best - schedule.min_gain:
            best, waited, weights = losses[-1], 0, copy.deepcopy(net.state_dict())
        if epoch >= schedule.stop_from and waited >= schedule.patience:
            break
    net.load_state_dict(weights)
    return net, losses
