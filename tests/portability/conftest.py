import pytest
import yaml
from manual import follow


@pytest.fixture
def induction(project, tiny_model):
    """The tutorial's project, with a tiny random model in place of pythia-70m."""
    follow("own-study.md", project.root)
    plan = yaml.safe_load((project.root / "config/prereg/induction.yaml").read_text())
    plan["design"]["model"] = {"name": "tiny", "source": str(tiny_model("gpt_neox"))}
    project.register("induction", plan)
    return project


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    """An nvidia-smi that shows a card of 24 GiB and one of 80 GiB."""
    from claimlock.pipeline.gpus import visible_gpus

    program = tmp_path / "bin/nvidia-smi"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'GPU-a, 24576'\necho 'GPU-b, 81920'\n")
    program.chmod(0o755)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "restored afterwards")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    visible_gpus.cache_clear()
    yield
    visible_gpus.cache_clear()
