"""config/config.yaml: which registrations to run, and machine matters."""

from typing import Annotated, Any

from pydantic import PositiveFloat, PositiveInt, StringConstraints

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
    shard_token_gb: PositiveFloat | None = None

    @classmethod
    def load(cls, overrides: dict[str, Any] | None = None) -> "Settings":
        """The project's file, under what Snakemake was given with `--config`."""
        written = read_mapping(layout.CONFIG) if layout.CONFIG.exists() else {}
        return validate(cls, written | (overrides or {}), layout.CONFIG)
