"""The policy and value network: a GRU encoder under an MLP, static KAN or HyperKAN head."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu
from torch.nn.utils.rnn import pad_sequence

from .actions import ACTIONS
from .cells import Head
from .rewriting import Rewriter
from .search import Advice

SPECIAL = ("<pad>", "<unk>", "<bos>", "<eos>")
PAD, UNK, BOS, EOS = range(len(SPECIAL))
MAX_TOKENS = 192
EMBEDDING, ENCODING, FEATURES = 96, 160, 4 * 160
KAN_WIDTH, KAN_FEATURES, TEMPLATES = 96, 8, 4


def tokens_of(key: str) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*|\d+|[(),-]", key)


def vocabulary_of(keys: Iterable[str]) -> list[str]:
    return [*SPECIAL, *sorted({token for key in keys for token in tokens_of(key)})]


class Encoder(nn.Module):
    """A bidirectional GRU's final states. Two one-way GRUs need no packing, which is slow."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.ids = {token: index for index, token in enumerate(vocabulary)}
        self.embedding = nn.Embedding(len(vocabulary), EMBEDDING, padding_idx=PAD)
        self.rightward = nn.GRU(EMBEDDING, ENCODING // 2)
        self.leftward = nn.GRU(EMBEDDING, ENCODING // 2)

    def token_ids(self, key: str) -> Tensor:
        ids = [BOS, *(self.ids.get(token, UNK) for token in tokens_of(key)), EOS]
        return torch.tensor(ids[:MAX_TOKENS])

    def forward(self, keys: Sequence[str]) -> Tensor:
        sequences = [self.token_ids(key) for key in keys]
        last = torch.tensor([len(ids) - 1 for ids in sequences]), torch.arange(len(keys))
        rightward, _ = self.rightward(self.embedding(pad_sequence(sequences)))
        leftward, _ = self.leftward(self.embedding(pad_sequence([s.flip(0) for s in sequences])))
        return torch.cat([rightward[last], leftward[last]], dim=-1)


class KanLayer(nn.Module):
    """A linear map plus tanh features, whose coefficients are a mixture of templates."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.features = nn.Linear(inputs, outputs * KAN_FEATURES)
        self.templates = nn.Parameter(0.02 * torch.randn(TEMPLATES, outputs, KAN_FEATURES))
        self.offset = nn.Parameter(torch.zeros(outputs))

    def forward(self, inputs: Tensor, mixture: Tensor) -> Tensor:
        features = self.features(inputs).tanh().unflatten(-1, (-1, KAN_FEATURES))
        coefficients = torch.einsum("bt,tok->bok", mixture, self.templates)
        outputs: Tensor = self.linear(inputs) + self.offset + (features * coefficients).sum(-1)
        return outputs


class KanHead(nn.Module):
    """With a router (HyperKAN) the goal chooses each layer's mixture; without, it is even."""

    def __init__(self, *, routed: bool) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.LayerNorm(FEATURES), nn.Linear(FEATURES, KAN_WIDTH), nn.GELU())
        self.first = KanLayer(KAN_WIDTH, KAN_WIDTH)
        self.second = KanLayer(KAN_WIDTH, len(ACTIONS))
        self.router = _mlp(ENCODING, 64, 2 * TEMPLATES) if routed else None

    def forward(self, features: Tensor) -> Tensor:
        goal = features[:, ENCODING : 2 * ENCODING]
        routes = self.router(goal) if self.router else goal.new_zeros(len(goal), 2 * TEMPLATES)
        first, second = (half.softmax(-1) for half in routes.chunk(2, dim=-1))
        logits: Tensor = self.second(gelu(self.first(self.stem(features), first)), second)
        return logits


class Network(nn.Module):
    def __init__(self, head: Head, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.encoder = Encoder(vocabulary)
        self.value = _mlp(FEATURES, 160, 1)
        self.head = (
            _mlp(FEATURES, 320, len(ACTIONS))
            if head == "mlp"
            else KanHead(routed=head == "hyperkan")
        )

    def forward(
        self, pairs: Sequence[tuple[str, str]], encoded: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Logits and values for keys of states and goals. Keys not yet `encoded` are added."""
        if new := sorted({key for pair in pairs for key in pair} - encoded.keys()):
            encoded.update(zip(new, self.encoder(new), strict=True))
        state, goal = (torch.stack([encoded[pair[side]] for pair in pairs]) for side in (0, 1))
        features = torch.cat([state, goal, state - goal, state * goal], dim=-1)
        return self.head(features), self.value(features).squeeze(-1)


class LearnedPolicy:
    """A network's advice, worked out once for each pair of keys.

    It is in float64: paths often tie, and float32 would settle that by the batch's rounding.
    """

    def __init__(self, network: Network, rewriter: Rewriter) -> None:
        is_wide = next(network.parameters()).dtype == torch.float64
        self.network, self.key = network if is_wide else deepcopy(network).double(), rewriter.key
        self.encoded: dict[str, Tensor] = {}
        self.advice: dict[tuple[str, str], Advice] = {}

    @torch.inference_mode()
    def __call__(self, asked: Sequence[tuple[str, str]]) -> list[Advice]:
        pairs = [(self.key(state), self.key(goal)) for state, goal in asked]
        if new := sorted(set(pairs) - self.advice.keys()):
            logits, values = self.network(new, self.encoded)
            advice = map(Advice, logits.numpy(), values.tolist(), strict=True)
            self.advice.update(zip(new, advice, strict=True))
        return [self.advice[pair] for pair in pairs]


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(inputs), nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs)
    )
