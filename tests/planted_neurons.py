"""A small Llama with a word for each token, a table of pairs, and planted neurons."""

import string

import numpy as np
import pandas as pd
import torch
from tiny_models import tiny_model
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

RELATIONS = ("synonym", "hypernym", "pertainym", "similar_to", "entailment", "cause")
_RNG = np.random.default_rng(0)


def _words(count):
    return ["".join(row) for row in _RNG.choice(list(string.ascii_lowercase), (count, 7))]


def _family(stem, size):
    return [stem + ending for ending in ("", "s", "ed", "er", "ing", "y", "en", "ly", "a", "o")][
        :size
    ]


#: By layer and index: the relation, the subjects that fire it, and its ten outputs.
PLANTED = {
    (0, 3): ("hypernym", _words(24), _family("paint", 10)),
    (1, 5): ("synonym", _words(24), _family("travel", 10)),
    (1, 7): ("synonym", _words(24), _family("gold", 5) + _family("church", 5)),
    (0, 9): ("hypernym", ["kiln", "bush"], ["mud", *(f"{i}#" for i in range(9))]),
    (2, 11): ("pertainym", _words(24), _family("forest", 10)),
    (2, 13): ("pertainym", _words(24), _family("music", 10)),
}
SUBJECTS, TARGETS = _words(600), _words(40)


def pair_table():
    """Random pairs, and the planted ones. The noise neuron's are the only antonyms."""
    rows = [(_pick(RELATIONS, s), s, _pick(TARGETS, s[::-1])) for s in SUBJECTS]
    for relation, subjects, outputs in PLANTED.values():
        noise = len(subjects) == 2
        for i, subject in enumerate(subjects):
            rows.append(
                ("antonym" if noise else relation, subject, outputs[0 if noise else i % 10])
            )
    table = pd.DataFrame(rows, columns=["relation", "subject", "target"])
    return table.assign(synset=table.subject + ".n.01")


def _pick(options, word):
    return options[int.from_bytes(word.encode()) % 1009 % len(options)]


@torch.no_grad()
def save_model(folder, *, planted, seed=0, architecture="llama", **changes):
    words = ["<s>", "</s>", "<unk>", *SUBJECTS, *TARGETS]
    words += [word for _, subjects, outputs in PLANTED.values() for word in subjects + outputs]
    ids = {word: i for i, word in enumerate(words)}
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 5}
    if planted:
        sizes |= {"hidden_size": 1024, "head_dim": 8, "initializer_range": 0.002}
    net = tiny_model(architecture, seed, vocab_size=len(words), **sizes | changes)
    if planted:
        # Each word has a direction of its own, which the small random weights hardly disturb.
        for matrix in (net.model.embed_tokens.weight, net.lm_head.weight):
            matrix.copy_(torch.eye(len(words), 1024))
        for (layer, index), (_, subjects, outputs) in PLANTED.items():
            mlp, inputs = net.model.layers[layer].mlp, [ids[word] for word in subjects]
            mlp.gate_proj.weight[index, inputs] = mlp.up_proj.weight[index, inputs] = 0.05
            mlp.down_proj.weight[[ids[word] for word in outputs], index] = 0.02
    net.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>").save_pretrained(folder)


def registration(model, *, extends="polysemy", **design):
    """A shipped registration on this model and `pairs.csv`."""

    def pilot(**sizes):
        return {"pairs": ["pairs.csv"], "relations": [list(item) for item in sizes.items()]}

    small = {
        "model": str(model),
        "lexicon": "pairs.csv",
        "resamples": 200,
        "scoring": {"top": 3},
        "pilots": [
            pilot(synonym=100, hypernym=80, antonym=10) | {"name": "canonical"},
            pilot(synonym=20, hypernym=20) | {"name": "second", "excludes": ["canonical"]},
        ],
        "coverage": pilot(pertainym=100, similar_to=60, entailment=60, cause=60),
    }
    return {"extends": extends, "design": small | design}
