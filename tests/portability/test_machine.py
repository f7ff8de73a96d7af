"""What jobs ask for, and how they share GPUs."""

import os
import subprocess
import sys

import pytest

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench, Cell
from claimlock.evidence.sources import Model
from claimlock.pipeline.gpus import lease, visible_gpus
from claimlock.pipeline.machine import Machine
from claimlock.pipeline.settings import Settings
from claimlock.pipeline.workload import Workload, model_size


class Reading(Cell):
    model: Model
    precision: str = "float32"
    tokens: int = 10**6

    @property
    def cost(self):
        return self.tokens


def work(model, **fields):
    return Workload((Reading(model=model, **fields),))


def cluster(**settings):
    return Machine(Settings(**settings), is_cluster=True)


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_parameters_are_counted_as_transformers_counts_them(tiny_model, architecture):
    from transformers import AutoModelForCausalLM

    folder = tiny_model(architecture)
    net = AutoModelForCausalLM.from_pretrained(folder)
    size = model_size(Model.model_validate(str(folder)))
    vocabulary = {id(e.weight): e for e in (net.get_input_embeddings(), net.lm_head)}.values()
    assert size.parameters == net.num_parameters()
    assert size.active == net.num_parameters() - sum(e.weight.numel() for e in vocabulary)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("nobody/Llama-3.2-1B", 1e9),
        ("nobody/TinyLlama-1.1B-intermediate-step-1431k-3T", 1.1e9),
        ("nobody/SmolLM2-135M-Instruct", 135e6),
        ("nobody/phi-2", None),
        ("nobody/model-8bit", None),
    ],
)
def test_a_model_that_is_not_here_is_sized_by_its_name(name, parameters):
    size = model_size(Model.model_validate(name))
    assert (size and size.nominal and size.parameters) == parameters


def test_a_large_model_asks_for_gpus_enough_to_hold_it():
    assert cluster().gpus_for(work("nobody/x-1b")) == 1
    large = work("nobody/x-70b", precision="bfloat16")  # 140 GB of weights
    assert cluster(gpu_memory_gb=80).gpus_for(large) == 3
    assert cluster(device="cpu").gpus_for(large) == 0


def test_a_job_with_nothing_left_asks_for_no_gpu():
    needs = cluster().needs(Workload(), threads=1, attempt=1)
    assert (needs.gpu, needs.runtime) == (0, 10)


def test_a_retry_asks_for_more_but_never_passes_the_time_limit():
    machine, job = cluster(job_minutes=90), work("nobody/x-7b")
    first, second, last = (machine.needs(job, threads=2, attempt=n) for n in (1, 2, 4))
    assert 28_000 < first.mem_mb < second.mem_mb  # 28 GB of weights
    assert first.runtime < second.runtime <= last.runtime == 90


def test_cells_are_sharded_only_where_shards_can_run_side_by_side(two_gpus):
    assert Machine(Settings(device="cpu"), is_cluster=False).shard_token_gb() == 0
    assert Machine(Settings(), is_cluster=False).shard_token_gb() > 0
    assert cluster(device="cpu").shard_token_gb() < cluster().shard_token_gb()
    assert cluster(shard_token_gb=5).shard_token_gb() == 5


@pytest.mark.parametrize(
    ("device", "gb", "expected"), [("cpu", 4, 3000), ("cpu", 64, 6000), ("auto", 64, 48_000)]
)
def test_local_jobs_share_most_of_the_memory_but_on_cpus_3_gb_a_core(
    two_gpus, monkeypatch, device, gb, expected
):
    monkeypatch.setattr("claimlock.pipeline.machine.usable_memory", lambda: gb * 10**9)
    monkeypatch.setattr(Bench, "whole_machine", lambda: Bench(threads=2))
    assert Machine(Settings(device=device), is_cluster=False).limits()["mem_mb"] == expected


def test_local_jobs_go_by_the_smallest_card(two_gpus):
    machine = Machine(Settings(), is_cluster=False)
    assert machine.limits()["gpu"] == 2
    assert [machine.gpus_for(work(f"nobody/x-{n}b")) for n in (1, 7, 70)] == [1, 2, 2]


@pytest.mark.parametrize(("listed", "ids"), [("1", ["1"]), ("", []), ("-1", []), ("1, 0", [*"10"])])
def test_only_the_cards_that_the_user_lists_are_used(two_gpus, monkeypatch, listed, ids):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
    assert [gpu.id for gpu in visible_gpus()] == ids


def test_each_job_has_its_own_gpu_until_it_ends_or_is_killed(project, two_gpus):
    code = "from claimlock.pipeline.gpus import *\nwith lease(1): print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as other:
        other.stdout.readline()
        with lease(1):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-b"
        other.kill()
        with lease(2):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-a,GPU-b"
    with pytest.raises(InputError, match="needs 3 GPUs"), lease(3):
        pass
