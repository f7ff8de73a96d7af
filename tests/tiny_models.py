"""Tiny random models of real architectures, with a byte-level tokenizer that reads any text."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

_COMMON = {
    "vocab_size": 512,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 1024,
    "initializer_range": 0.15,
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": 1,
}
_SHARED_KEYS = {"num_key_value_heads": 1}
_GEMMA = {**_SHARED_KEYS, "head_dim": 32}

#: What each architecture needs beyond the common sizes. Windows are short, so tests pass them.
ARCHITECTURES = {
    "llama": _SHARED_KEYS,
    "mistral": {**_SHARED_KEYS, "sliding_window": 8},
    "qwen2": {
        **_SHARED_KEYS,
        "use_sliding_window": True,
        "sliding_window": 8,
        "max_window_layers": 1,
    },
    "qwen3": _GEMMA,
    "olmo": {**_SHARED_KEYS, "clip_qkv": 2.0},
    "olmo2": _SHARED_KEYS,
    "gemma": _GEMMA,
    "gemma2": {
        **_GEMMA,
        "sliding_window": 8,
        "attn_logit_softcapping": 1.0,
        "final_logit_softcapping": 3.0,
    },
    "gemma3_text": {
        **_GEMMA,
        "sliding_window": 8,
        "layer_types": ["sliding_attention", "full_attention"],
    },
    "gpt_neox": {},
    "phi": _SHARED_KEYS,
    "phi3": _SHARED_KEYS,
    "gptj": {"rotary_dim": 16},
    "cohere": _SHARED_KEYS,
    "smollm3": {**_SHARED_KEYS, "no_rope_layers": [1, 0]},
    "gpt2": {},
}


def tiny_model(architecture, seed=0, **changes):
    config = AutoConfig.for_model(architecture, **(_COMMON | ARCHITECTURES[architecture] | changes))
    torch.manual_seed(seed)
    return AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()


def tiny_tokenizer(size=_COMMON["vocab_size"]):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    words = ["<s>", "</s>", *alphabet, *(f"w{i}" for i in range(size - len(alphabet) - 2))]
    tokenizer = Tokenizer(models.BPE({word: i for i, word in enumerate(words)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    tokenizer.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>")


def save_tiny_model(folder, architecture, seed=0, **changes):
    model = tiny_model(architecture, seed, **changes)
    model.save_pretrained(folder)
    tiny_tokenizer(model.config.vocab_size).save_pretrained(folder)
