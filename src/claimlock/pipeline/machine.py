"""What a measuring job asks of this machine, or of a cluster, given the size of its work."""

import math
from dataclasses import dataclass

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.pipeline.gpus import visible_gpus
from claimlock.pipeline.memory import usable_memory
from claimlock.pipeline.settings import Settings
from claimlock.pipeline.workload import Workload

#: Sustained FLOP/s, on the low side: a data-centre GPU in float32, and one core.
GPU_FLOPS, CORE_FLOPS = 1e13, 3e10
#: Taken where the GPUs cannot be seen, as from a login node.
_GPU_MEMORY_GB = 40
#: Large models that share a few cores finish little sooner than they would in turn.
_MB_A_CORE = 3000
_MOST_CLUSTER_THREADS = 16
_STARTING_MINUTES = 10


@dataclass(frozen=True)
class Needs:
    """A rule's resources, under Snakemake's names."""

    mem_mb: int
    #: Minutes.
    runtime: int
    gpu: int


@dataclass(frozen=True)
class Machine:
    settings: Settings
    is_cluster: bool

    @property
    def gpus(self) -> int:
        """How many GPUs there are for local jobs to lease. A named card is used as named."""
        if self.is_cluster or self.settings.device not in ("auto", "cuda"):
            return 0
        return len(visible_gpus())

    @property
    def has_gpus(self) -> bool:
        return (
            self.settings.device.startswith(("auto", "cuda")) if self.is_cluster else self.gpus > 0
        )

    def limits(self) -> dict[str, int]:
        """What jobs that run side by side here have to share. A larger job runs alone."""
        memory = usable_memory() * 3 // 4 // 10**6  # the system keeps some
        if self.gpus:
            return {"mem_mb": memory, "gpu": self.gpus}
        return {"mem_mb": min(memory, _MB_A_CORE * Bench.whole_machine().threads)}

    def require_device(self) -> None:
        if self.settings.device == "cuda" and not self.has_gpus:
            raise InputError(
                "The device is 'cuda', but nvidia-smi shows no GPU here. Run where there is one, "
                "or set 'device: auto' and leave out the gpu profile."
            )

    def shard_token_gb(self) -> float:
        """Shards pay where they can run side by side: each fills about half of a job's time."""
        if self.settings.shard_token_gb or not (self.is_cluster or self.gpus > 1):
            return self.settings.shard_token_gb or 0
        flops = GPU_FLOPS if self.has_gpus else CORE_FLOPS * _MOST_CLUSTER_THREADS
        # A gigabyte of 16-bit weights costs a token one GFLOP.
        return flops / 1e9 * 60 * self.settings.job_minutes / 2

    def gpus_for(self, work: Workload) -> int:
        """As many as it takes to hold the model."""
        if not (self.has_gpus and work.model):
            return 0
        seen = [] if self.is_cluster else [g.memory_gb for g in visible_gpus() if g.memory_gb]
        each = self.settings.gpu_memory_gb or min(seen, default=_GPU_MEMORY_GB)
        count = math.ceil(work.memory_bytes / (each * 1e9))
        return count if self.is_cluster else min(count, self.gpus)

    def cluster_threads(self, work: Workload) -> int:
        """Two for each GPU; on CPUs, one for every 50 million parameters."""
        parameters = size.parameters if (size := work.size) else 0
        return 2 * self.gpus_for(work) or min(1 + parameters // 50_000_000, _MOST_CLUSTER_THREADS)

    def needs(self, work: Workload, *, threads: int, attempt: int) -> Needs:
        """Each retry asks for more, in case the last attempt was killed for wanting it."""
        gpus = self.gpus_for(work)
        minutes = work.flop / (GPU_FLOPS if gpus else CORE_FLOPS * threads) / 60
        if work.cells and not work.size:  # nothing to go by
            minutes = self.settings.job_minutes
        runtime = (_STARTING_MINUTES + 1.5 * minutes) * attempt
        return Needs(
            mem_mb=math.ceil(work.memory_bytes / 1e6 * (1 + attempt) / 2),
            runtime=math.ceil(min(runtime, self.settings.job_minutes)),
            gpu=gpus,
        )
