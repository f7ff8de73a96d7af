"""Each fast path against torch's own operation, and what happens at the machine's limits."""

import sys
import weakref
from contextlib import suppress
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_models import ARCHITECTURES, save_tiny_model, tiny_model

from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models import precision, products
from claimlock.models.attention import in_blocks
from claimlock.models.batching import in_batches
from claimlock.models.denormals import flushing_denormals
from claimlock.models.loading import load_decoder
from claimlock.models.products import WIDE_VECTORS, linear
from claimlock.models.streamline import streamline

CPU = torch.device("cpu")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    batch=st.integers(1, 2),
    key_heads=st.integers(1, 2),
    shared=st.sampled_from([1, 3, 8]),
    length=st.integers(2, 70) | st.integers(510, 800),
)
def test_attention_in_blocks_equals_the_fused_kernel(batch, key_heads, shared, length):
    torch.manual_seed(length)
    query = torch.randn(batch, key_heads * shared, length, 8)
    key, value = (torch.randn(batch, key_heads, length, dims) for dims in (8, 4))
    expected = torch.nn.functional.scaled_dot_product_attention(
        query, key, value, is_causal=True, scale=1.0, enable_gqa=True
    )
    torch.testing.assert_close(in_blocks(query, key, value), expected.transpose(1, 2))


def test_bfloat16_keeps_scores_apart_that_share_a_large_offset():
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 1, 2, 40, 8).bfloat16()
    query[..., 0] = key[..., 0] = 100
    exact = in_blocks(query.double(), key.double(), value.double())
    torch.testing.assert_close(in_blocks(query, key, value).double(), exact, atol=0.1, rtol=0)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere denormals are left alone")
@pytest.mark.parametrize("threads", [1, 3])
def test_denormals_are_flushed_in_every_thread_and_come_back_after_an_error(threads, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)
    small = torch.full((1 << 18,), 1e-30)

    def surviving():
        return (small * 1e-10).view(torch.int32).count_nonzero()

    assert surviving() == len(small)
    with suppress(KeyError), flushing_denormals():
        assert surviving() == 0
        raise KeyError
    assert surviving() == len(small)


@pytest.mark.parametrize("shape", [(5, 16), (2, 5, 16), (2, 0, 16)])
def test_wide_products_equal_torchs(shape, monkeypatch):
    monkeypatch.setattr(products, "IS_INTEL", False)
    inputs, weight, bias = torch.randn(shape), torch.randn(16, 7).T, torch.randn(7)
    torch.testing.assert_close(linear(inputs, weight, bias), inputs @ weight.T + bias)


@pytest.mark.parametrize("native", [True, False])
def test_a_bfloat16_product_is_the_exact_one_rounded_once(native, monkeypatch):
    monkeypatch.setattr(products, "NATIVE_BFLOAT16", native)
    torch.manual_seed(0)
    inputs, weight, bias = (torch.randint(-99, 99, s).bfloat16() for s in ((5, 64), (7, 64), (7,)))
    exact = inputs.long() @ weight.long().T + bias.long()
    torch.testing.assert_close(linear(inputs, weight, bias), exact.bfloat16(), atol=0, rtol=0)


@torch.inference_mode()
@pytest.mark.parametrize("packed", [False, WIDE_VECTORS])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_streamlined_model_gives_its_own_logits(architecture, packed, monkeypatch):
    monkeypatch.setattr("claimlock.models.streamline.IS_INTEL", True)
    net = tiny_model(architecture)
    for weight in net.parameters():  # biases start at 0 and norms at 1, which would hide them
        weight += 0.1 * torch.randn_like(weight)
    tokens = torch.randint(512, (2, 30))
    expected = net(tokens).logits
    streamline(net, few_rows=packed)
    torch.testing.assert_close(net(tokens).logits, expected, atol=1e-4, rtol=0)
    assert any(weight.is_mkldnn for weight in net.parameters()) == packed


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@torch.inference_mode()
def test_packing_frees_each_weight_that_it_copies(monkeypatch):
    monkeypatch.setattr("claimlock.models.streamline.WIDE_VECTORS", True)
    net, tokens = tiny_model("llama"), torch.randint(512, (2, 30))
    products.use_wide_products(net)
    expected = net(tokens).logits
    original = weakref.ref(net.model.layers[0].mlp.up_proj.weight)
    streamline(net, few_rows=True)
    assert original() is None
    torch.testing.assert_close(net(tokens).logits, expected, atol=1e-4, rtol=0)


@torch.inference_mode()
def test_an_mlp_that_only_resembles_llamas_keeps_its_own_code():
    net, tokens = tiny_model("llama"), torch.randint(512, (2, 30))

    class Clamped(type(net.model.layers[0].mlp)):
        def forward(self, x):
            return super().forward(x).clamp(max=0.1)

    net.model.layers[0].mlp.__class__ = Clamped
    expected = net(tokens).logits
    streamline(net)
    torch.testing.assert_close(net(tokens).logits, expected, atol=1e-4, rtol=0)


def test_a_model_is_loaded_without_kernels_from_the_hub(project, tmp_path):
    save_tiny_model(tmp_path / "model", "llama")
    named = '{"attn_implementation": "flash_attention_2",'
    config = tmp_path / "model/config.json"
    config.write_text(config.read_text().replace("{", named, 1))
    net = load_decoder(Model(source="model"), "float32", Bench()).net
    assert (net.use_kernels, net.config._attn_implementation) == (False, "sdpa")


def batches_within(limit, bench):
    def run(rows):
        if rows.stop - rows.start > limit:
            raise torch.OutOfMemoryError
        return list(range(11))[rows]

    return in_batches(run, 11, length=100, device=CPU, bench=bench)


def test_the_batch_halves_when_memory_runs_out_and_no_row_is_lost():
    bench = Bench.whole_machine()
    assert batches_within(3, bench) == [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9], [10]]
    assert bench.batch_tokens == 200


def test_a_row_that_does_not_fit_alone_is_an_error():
    with pytest.raises(torch.OutOfMemoryError):
        batches_within(0, Bench.whole_machine())


@pytest.mark.parametrize(
    ("hardware", "survives", "expected"),
    [(True, True, "bfloat16"), (True, False, "float32"), (False, True, "float32")],
)
def test_auto_takes_bfloat16_only_with_hardware_and_agreement(
    project, monkeypatch, hardware, survives, expected
):
    save_tiny_model("tiny", "llama")
    model = Model.model_validate("tiny")
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: hardware)

    def load(dtype):
        return tiny_model("llama", seed=int(dtype == torch.bfloat16 and not survives))

    assert precision.resolve_auto(model, CPU, load) == expected
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: not hardware)
    assert precision.resolve_auto(model, CPU, load) == expected  # decided once


def test_inspect_lists_each_layers_pairs(project):
    save_tiny_model("tiny", "gpt_neox")
    layers = project.claimlock("inspect", "tiny", "--json").json["layers"]
    assert [layer["rotary_pairs"] for layer in layers] == [[[0, 4], [1, 5], [2, 6], [3, 7]]] * 2
    assert layers[0]["frequencies"] == pytest.approx([1, 0.1, 0.01, 0.001], rel=1e-3)
