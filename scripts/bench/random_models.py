"""Models of real shapes with random weights, which take as long to run as the real ones."""

from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

#: From each model's published config.json: architecture, vocabulary, width, MLP, layers, heads,
#: key heads.
SHAPES = {
    "pythia-160m": ("gpt_neox", 50_304, 768, 3072, 12, 12, 12),
    "llama-3.2-1b": ("llama", 128_256, 2048, 8192, 16, 32, 8),
    "olmo-1b": ("olmo", 50_304, 2048, 8192, 16, 16, 16),
    "tinyllama-1.1b": ("llama", 32_000, 2048, 5632, 22, 32, 4),
}


def save_random_model(shape: str, parent: str | Path, device: str) -> str:
    """Gives its folder. Its tokenizer has a token for each printable character."""
    architecture, vocabulary, width, mlp, layers, heads, key_heads = SHAPES[shape]
    config = AutoConfig.for_model(
        architecture,
        vocab_size=vocabulary,
        hidden_size=width,
        intermediate_size=mlp,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        max_position_embeddings=4096,
        initializer_range=1.5 * width**-0.5,  # attention sharp enough for an ablation to show
    )
    folder = Path(parent, f"random-{shape}")
    torch.manual_seed(0)
    with torch.device(device):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)

    words = sorted(pre_tokenizers.ByteLevel.alphabet())
    words += [f"w{i}" for i in range(vocabulary - len(words))]
    tokenizer = Tokenizer(models.BPE({word: i for i, word in enumerate(words)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return str(folder)
