import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import ARCHITECTURES, tiny_model, tiny_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models import neurons as module
from claimlock.models.loading import Decoder
from claimlock.models.neurons import Neurons, top_products
from claimlock.models.prefixes import as_trees

#: Each family's own names for its blocks, its first projection and its last.
NAMES = {
    "gpt2": ("transformer.h", "c_fc", "c_proj"),
    "gptj": ("transformer.h", "fc_in", "fc_out"),
    "gpt_neox": ("gpt_neox.layers", "dense_h_to_4h", "dense_4h_to_h"),
    "bloom": ("transformer.h", "dense_h_to_4h", "dense_4h_to_h"),
    "phi": ("model.layers", "fc1", "fc2"),
    "phi3": ("model.layers", "gate_up_proj", "down_proj"),
}
SHORT = [(0, 5), (0, 5, 9), (0, 5, 9, 4), (0, 7, 9), (3,), *((0, t, 8) for t in range(10, 60))]
#: Longer than the tiny models' windows.
LONG = [(0, *range(20, 34)), (0, *range(20, 28), 7), (0, 5)]
TOKENIZER = tiny_tokenizer()


def neurons_of(net):
    decoder = Decoder(Model(name="tiny", source="tiny"), net)
    vars(decoder)["tokenizer"] = TOKENIZER
    return Neurons(decoder, Bench(batch_tokens=64))


def other_model(architecture, **sizes):
    sizes |= {"vocab_size": 512, "hidden_size": 32, "num_hidden_layers": 2}
    config = AutoConfig.for_model(architecture, num_attention_heads=2, **sizes)
    return AutoModelForCausalLM.from_config(config).eval()


def read(neurons, prompts, site):
    found = {}

    def keep(layer, numbers, values):
        found.update(zip(numbers.tolist(), values, strict=True))

    neurons.read(prompts, [1], **{site: keep})
    return torch.stack([found[number] for number in range(len(prompts))])


@pytest.mark.parametrize("architecture", [*ARCHITECTURES, "bloom"])
@torch.inference_mode()
def test_shared_prefixes_give_what_each_prompt_gives_alone(architecture):
    net = other_model("bloom") if architecture == "bloom" else tiny_model(architecture)
    blocks, first, down = NAMES.get(architecture, ("model.layers", "gate_proj", "down_proj"))
    block = net.get_submodule(f"{blocks}.1")
    neurons = neurons_of(net)
    assert neurons.layers[1].first is getattr(block.mlp, first)

    for prompts in (SHORT, LONG):
        ours = {site: read(neurons, prompts, site) for site in ("activations", "residual")}
        seen = []
        with getattr(block.mlp, down).register_forward_pre_hook(
            lambda _, x, s=seen: s.append(x[0])
        ):
            for number in {0, 1, 2, len(prompts) - 1}:
                logits = net(torch.tensor([prompts[number]])).logits[0, -1]
                torch.testing.assert_close(
                    ours["activations"][number], seen[-1][0, -1], atol=2e-4, rtol=1e-3
                )
                # After the last block, the logit lens is the model's own ranking.
                fifth = int(logits.topk(5).indices[-1])
                assert neurons.lens_ranks(ours["residual"][[number]], [[fifth]]) == [5]


@given(st.sets(st.lists(st.integers(0, 3), min_size=1, max_size=9).map(tuple), min_size=1))
def test_each_prompt_is_the_ancestry_of_its_last_token(prompts):
    prompts = list(prompts)
    (rows,) = as_trees(prompts)
    spelt = {
        int(rows.ends[row, end]): tuple(rows.tokens[row, rows.ancestry[row, end]].tolist())
        for row, end in (rows.ends >= 0).nonzero()
    }
    assert spelt == dict(enumerate(prompts))


def test_a_shared_prefix_runs_once():
    net, lengths = tiny_model("llama"), []
    neurons = neurons_of(net)
    net.model.embed_tokens.register_forward_pre_hook(lambda _, x: lengths.append(x[0].numel()))
    net.lm_head.register_forward_pre_hook(lambda *_: pytest.fail("ran past the layers asked for"))
    read(neurons, [(0, 1, 2, 3, last) for last in range(40)], "activations")
    assert lengths[-1] == 4 + 40


@pytest.mark.parametrize("tied", [True, False])
def test_output_tokens_are_the_best_of_the_whole_product(tied, monkeypatch):
    monkeypatch.setattr(module, "_BLOCK", (40, 127))  # the last block has under ten tokens
    net = tiny_model("llama", tie_word_embeddings=tied, vocab_size=600)  # 88 rows of padding
    whole = net.model.layers[1].mlp.down_proj.weight.T @ net.lm_head.weight[:512].T
    assert neurons_of(net).output_tokens(1, 10).tolist() == whole.topk(10).indices.tolist()


def test_the_product_is_never_held_whole(monkeypatch):
    sizes, product = [], module.linear
    monkeypatch.setattr(
        module, "linear", lambda x, w: sizes.append(len(x) * len(w)) or product(x, w)
    )
    top_products(torch.randn(1100, 4), torch.randn(20_000, 4), 10)
    assert sum(sizes) == 1100 * 20_000
    assert max(sizes) * 4 < 20e6


def test_the_text_layers_of_a_multimodal_model_are_found():
    text = tiny_model("gemma3_text").config.to_dict()
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2}
    vision = sizes | {"num_attention_heads": 1, "image_size": 32, "patch_size": 2}
    config = AutoConfig.for_model("gemma3", text_config=text, vision_config=vision)
    neurons = neurons_of(AutoModelForCausalLM.from_config(config).eval())
    assert read(neurons, SHORT, "activations").shape == (len(SHORT), 96)


def test_a_mixture_of_experts_is_refused():
    net = other_model("mixtral", intermediate_size=16, num_key_value_heads=1, num_local_experts=2)
    with pytest.raises(InputError, match="one dense MLP"):
        neurons_of(net)
