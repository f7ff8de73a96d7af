"""Loading an unmodified Hugging Face decoder. Remote code and pickles are never run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench, Precision
from claimlock.evidence.sources import Model
from claimlock.models.heap import keep_freed_memory
from claimlock.models.precision import resolve_auto
from claimlock.models.products import use_wide_products


@dataclass(frozen=True)
class Decoder:
    model: Model
    net: PreTrainedModel

    @property
    def name(self) -> str:
        return self.model.id

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.model)


def load_decoder(model: Model, precision: Precision, bench: Bench) -> Decoder:
    """Load for inference on the bench's device, and note the device and precision on the bench."""
    torch.set_num_threads(bench.threads)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    device = pick_device(bench)
    if precision == "auto":
        precision = resolve_auto(model, device, lambda dtype: _load(model, dtype, bench))
    net = _load(model, getattr(torch, precision), bench)
    bench.provenance |= {"device": describe_device(device), "precision": precision}
    return Decoder(model, net)


def load_tokenizer(model: Model) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(model.fetch(), trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise _unloadable(model, error) from error
    # Given no tokenizer files, transformers builds an empty tokenizer of the model's class.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise InputError(f"Model '{model.id}' has no tokenizer. Save one in its folder.")
    return tokenizer


def pick_device(bench: Bench) -> torch.device:
    if bench.device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=bench.device).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"There is no device '{bench.device}' here. Set 'device: auto'."
        ) from error


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return (
        f"cpu ({torch.backends.cpu.get_cpu_capability()})" if device.type == "cpu" else device.type
    )


def _load(model: Model, dtype: torch.dtype, bench: Bench) -> PreTrainedModel:
    spread = bench.device in ("auto", "cuda") and torch.cuda.device_count() > 1
    try:
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            model.fetch(),
            dtype=dtype,
            device_map="auto" if spread else pick_device(bench),
            use_safetensors=True,
            trust_remote_code=False,
            # Kernels are code from the hub: fetched by default on a GPU, or if a config says so.
            use_kernels=False,
            attn_implementation=None,
            experts_implementation=None,
            output_loading_info=True,
        )
    except Exception as error:  # transformers and safetensors raise many types for a bad folder
        if isinstance(error, InputError | torch.OutOfMemoryError):
            raise
        raise _unloadable(model, error) from error
    net: PreTrainedModel = loaded[0]
    if missing := loaded[1]["missing_keys"]:
        raise InputError(
            f"Model '{model.id}' has no weights for {min(missing)}, which would be left random. "
            "Use a checkpoint of a causal language model."
        )
    if spread and {"cpu", "disk"} & set(getattr(net, "hf_device_map", {}).values()):
        raise InputError(
            f"Model '{model.id}' does not fit on this job's GPUs. Lower gpu_memory_gb in "
            "config/config.yaml, so that it asks for more of them."
        )
    if net.device.type == "cpu":
        use_wide_products(net)
        keep_freed_memory()
    net.eval().requires_grad_(False)
    return net


def _unloadable(model: Model, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0][:200]
    return InputError(
        f"Model '{model.id}' does not load as a decoder that transformers has built in: {cause}"
    )
