"""Each measurement on a GPU against the same on the CPU. Skipped where there is no GPU."""

import numpy as np
import pytest
import torch
from tiny_models import ARCHITECTURES

from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.ablation import PairAblation
from claimlock.models.batching import in_batches
from claimlock.models.centring import centred_r2
from claimlock.models.completion import Decoding
from claimlock.models.generation import Writer
from claimlock.models.kernels import KernelR2
from claimlock.models.loading import load_decoder
from claimlock.models.neurons import Neurons
from claimlock.models.rotary import measure_rotary
from claimlock.models.rotation import StopRotation
from claimlock.models.scoring import vocabulary_logits
from claimlock.models.tap import attach, tapped

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

TOKENS = torch.randint(2, 512, (3, 150), generator=torch.Generator().manual_seed(0))


@pytest.fixture(params=ARCHITECTURES)
def on_both(request, project, tiny_model):
    """`on_both(measure)`: what `measure(decoder, bench)` gives on the GPU, and on the CPU."""
    model = Model.model_validate(str(tiny_model(request.param)))

    def both(measure, precision="float32"):
        gpu, cpu = Bench(device="cuda"), Bench(device="cpu")
        return (
            measure(load_decoder(model, precision, gpu), gpu),
            measure(load_decoder(model, "float32", cpu), cpu),
        )

    return both


def intervened(decoder, bench):
    attach(decoder)
    layers, r2 = measure_rotary(decoder), KernelR2()
    fast, slow = ([ranks if x.rotary_pairs else () for x in layers] for ranks in ((0, 1), (3,)))
    with tapped(PairAblation(layers, fast, gain=0.3), StopRotation(layers, slow), r2):
        logits = vocabulary_logits(decoder.net, TOKENS, torch.arange(150)[None])
    return logits.cpu(), r2.result()


def test_ablated_logits_and_r2_agree(on_both):
    torch.testing.assert_close(*on_both(intervened), atol=2e-4, rtol=0)


def test_bfloat16_stays_within_its_rounding(on_both):
    (logits, r2), (exact_logits, exact_r2) = on_both(intervened, "bfloat16")
    assert (logits - exact_logits).norm() < 0.06 * exact_logits.norm()
    torch.testing.assert_close(r2, exact_r2, atol=0.005, rtol=0)


def test_centred_kernels_agree(on_both):
    def centred(decoder, bench):
        attach(decoder)
        sets = {"centring": TOKENS[:2], "evaluation": TOKENS[2:]}
        variants = ["per_position", "canonical", "bucket_16", "shared"]
        layers = measure_rotary(decoder)
        return centred_r2(decoder, **sets, variants=variants, layers=layers, bench=bench)

    torch.testing.assert_close(*on_both(centred), atol=1e-5, rtol=0)


def test_generation_gives_the_same_text(on_both):
    prompts = [f"Count on from here: {'7 ' * n}" for n in range(1, 7)]
    gpu, cpu = on_both(lambda *on: Writer(*on).complete(prompts, Decoding(max_tokens=6)))
    assert gpu == cpu


def test_neurons_read_and_write_the_same(on_both):
    def described(decoder, bench):
        neurons = Neurons(decoder, bench)
        values = np.zeros((3, neurons.width), np.float32)

        def keep(layer, numbers, found):
            values[numbers] = found.cpu()

        neurons.read([(5, 6, 7), (5, 6, 8, 9), (4,)], [1], activations=keep)
        return values, neurons.output_tokens(0, 1)

    torch.testing.assert_close(*on_both(described), atol=1e-4, rtol=0)


def test_a_batch_too_large_for_the_card_is_halved():
    third, bench = torch.cuda.mem_get_info()[1] // 3, Bench(batch_tokens=8)

    def run(rows):
        torch.empty((rows.stop - rows.start - 1) * 4 * third, dtype=torch.uint8, device="cuda")
        return rows.start

    assert in_batches(run, 4, length=1, device=torch.device("cuda"), bench=bench) == [0, 1, 2, 3]
