"""Models with random weights, made in code. The tests use them too."""

import re
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from harness.cases import Dataset
from harness.prompting.prompter import Prompter
from harness.prompting.templates import find_template

TINY_BERT = {
    "hidden_size": 64,
    "intermediate_size": 64,
    "max_position_embeddings": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
MASKED_NAMES = "a b c d e accused accomplice"
END = "<|end|>"


def write_encoder(folder: Path, dataset: Dataset, kind: str = "BertModel", **settings: Any) -> Path:
    """A BERT over the dataset's words."""
    words = sorted(set(re.findall(r"\w+|\S", " ".join([*_texts(dataset), MASKED_NAMES]).lower())))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    tokenizer = transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)})
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(vocabulary), **(TINY_BERT | settings))
    model = getattr(transformers, kind)(config)
    model.get_input_embeddings().weight.data *= 10  # or positions would drown the words
    model.save_pretrained(folder)
    return folder


def random_model(kind: str, vocabulary: int = 100, **settings: Any) -> Any:
    """A causal language model."""
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "sliding_window": None}
    usual = {"vocab_size": vocabulary, "initializer_range": 0.3, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, **(sizes | heads | usual | settings))
    torch.manual_seed(0)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def write_chat_model(folder: Path, dataset: Dataset, layers: int = 2) -> Path:
    """A Llama, with a tokenizer learned from the dataset, its prompts and their answers."""
    prompter = Prompter(find_template("default", dataset.language), dataset)
    solved = dataset.splits["train"]
    prompts = [prompter.messages(one.case, [one])[-1]["content"] for one in solved]
    pairs = ByteLevelBPETokenizer()
    pairs.train_from_iterator(
        _texts(dataset) + prompts, 1000, special_tokens=[END], show_progress=False
    )
    folder.mkdir(exist_ok=True)
    pairs.save(file := str(folder / "tokenizer.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=file, eos_token=END)
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
    tokenizer.save_pretrained(folder)
    settings = {"hidden_size": 64, "head_dim": 16, "initializer_range": 0.15, "eos_token_id": 0}
    model = random_model("llama", len(tokenizer), num_hidden_layers=layers, **settings)
    model.save_pretrained(folder)
    return folder


def _texts(dataset: Dataset) -> list[str]:
    facts = [example.case.facts for split in dataset.splits.values() for example in split]
    return facts + [f"{charge.name}: {charge.definition}" for charge in dataset.charges]
