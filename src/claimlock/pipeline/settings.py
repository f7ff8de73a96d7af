"""config/config.yaml: which registrations to run, and machine matters."""

from typing import Annotated, Any

from pydantic import FilePath, PositiveFloat, PositiveInt, StringConstraints

from claimlock import layout
from claimlock.records import Record
from claimlock.registration.loading import validate
from claimlock.registration.safe_yaml import read_mapping
from claimlock.registration.schema import Name


class Settings(Record):
    registrations: tuple[Name, ...] = ()
    #: A torch device, or `auto` for a GPU where there is one.
    device: Annotated[str, StringConstraints(pattern=r"^[a-z]+(:\d+)?$")] = "auto"
    #: Tokens in one forward pass; by default, what suits the device.
    batch_tokens: PositiveInt | None = None
    #: Split a model's cells into jobs of about this much work: tokens times gigabytes of weights.
    #: By default a cluster's jobs, or those of several GPUs, are sized to `job_minutes`.
    shard_token_gb: PositiveFloat | None = None
    #: The longest time that a cluster job asks for.
    job_minutes: PositiveInt = 120
    #: The memory of one GPU; by default, what nvidia-smi shows, or 40 for a cluster.
    gpu_memory_gb: PositiveFloat | None = None
    #: For `--sdm conda`, where a study needs more than claimlock's own environment holds.
    conda_env: FilePath = layout.BUNDLE / "envs/claimlock.yaml"

    @classmethod
    def load(cls, overrides: dict[str, Any] | None = None, *, as_module: bool = False) -> Settings:
        """The project's file, under what Snakemake was given with `--config`.

        Where another workflow imports ours, that file is theirs, and is left unread.
        """
        written = read_mapping(layout.CONFIG) if layout.CONFIG.exists() and not as_module else {}
        return validate(cls, written | (overrides or {}), layout.CONFIG)
