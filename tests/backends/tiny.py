"""Models small enough to make in a test."""

import torch
import transformers


def random_model(kind, vocabulary=100, **settings):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "sliding_window": None}
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=vocabulary,
        initializer_range=0.3,
        pad_token_id=0,
        **sizes,
        **heads,
        **settings,
    )
    torch.manual_seed(0)
    return transformers.AutoModelForCausalLM.from_config(config).eval()
