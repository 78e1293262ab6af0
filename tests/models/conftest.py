import re

import pytest


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, demo):
    """A randomly initialised BERT over the demo's words, with a window of 64 tokens."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    texts = [e.case.facts for split in demo.splits.values() for e in split]
    texts += [f"{charge.name}: {charge.definition} b c d e" for charge in demo.charges]
    words = sorted(set(re.findall(r"\w+|\S", " ".join(texts).lower())))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "max_position_embeddings": 64}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary), num_hidden_layers=2, num_attention_heads=2, **sizes
    )
    model = BertModel(config)
    model.embeddings.word_embeddings.weight.data *= 10  # or positions would drown the words
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def flags_for(tiny_encoder):
    def flags(architecture):
        if architecture in ("tfidf-svm", "bm25-vote"):
            return []
        rates = ["--encoder", tiny_encoder, "--learning-rate", 0.003, "--epochs", 14]
        if architecture in ("ejudge", "encoder"):
            return [*rates, "--encoder-learning-rate", 0.003]
        # These models keep their encoder frozen, so a random one would give them little to learn.
        vectors = ["--encoder", "sentence-transformers/all-MiniLM-L6-v2", "--entity-model", "none"]
        return [*vectors, "--epochs", 16 if architecture == "han-siamese" else 8]

    return flags
