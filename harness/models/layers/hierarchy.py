"""What the sentence-level multi-task model (Paul et al., COLING 2020) shares with its baselines."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.base import Arrays, Choice, Item, Task, Verdict, holding
from harness.models.inputs.masking import masked_sentences
from harness.models.inputs.passages import charge_evidence, sentence_labels, sentences_of
from harness.models.layers.attention import BiGru, GlobalAttention, States
from harness.models.layers.embeddings import DROPOUT, Embedding
from harness.models.layers.matchers import LinearMatcher
from harness.models.layers.on_vectors import OnVectors
from harness.models.layers.sentences import SentenceReader


class SentenceNetwork(OnVectors):
    """It classifies each sentence, and gives a document the union of its sentences' charges."""

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.reader = SentenceReader(self.new_embedding(self.by_word), self.by_word)
        self.word_attention = GlobalAttention()
        self.matcher = self.new_matcher(self.reader.embedding)

    @property
    def by_word(self) -> bool:
        """Otherwise the frozen encoder reads each sentence whole."""
        return True

    def new_matcher(self, embedding: Embedding) -> nn.Module:
        return LinearMatcher(len(self.task.charges))

    def rule_sentences(self) -> list[list[str]]:
        return [list(filter(str.strip, c.definition.splitlines())) for c in self.task.charges]

    def begin(self, items: list[Item]) -> None:
        self.reader.embedding.learn_from(self._units(items))
        labels = [charges for item in items for charges in self.sentence_labels(item)]
        self._document_weights = self.class_weights([item.charges for item in items])
        self._sentence_weights = self.class_weights(labels)
        self._usual_sentences = max(1, len(labels)) / len(items)

    def sentence_labels(self, item: Item) -> list[tuple[str, ...]]:
        return sentence_labels(item)

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.reader.embedding.read_ahead(self._units(items))
        return super().outputs(items)

    def sentence_vectors(self, items: list[Item]) -> tuple[Tensor, list[int]]:
        """(sentences, width), and how many each document has."""
        documents = masked_sentences(items, self.tagger)
        words = self.reader([sentence for sentences in documents for sentence in sentences])
        return self.word_attention(words), [len(sentences) for sentences in documents]

    def logits(self, items: list[Item]) -> tuple[Tensor, list[Tensor]]:
        """(documents, charges), and for each document (sentences, charges)."""
        vectors, lengths = self.sentence_vectors(items)
        split = list(self.matcher()(self.dropped(vectors)).split(lengths))
        return torch.stack([logits.amax(0) for logits in split]), split

    def dropped(self, vectors: Tensor) -> Tensor:
        return F.dropout(vectors, DROPOUT, self.training)

    def learns_document(self, item: Item) -> bool:
        return not item.example.sentence_charges

    def loss(self, items: list[Item]) -> Tensor:
        documents, sentences = self.logits(items)
        by_document = self._surprise(documents, [i.charges for i in items], self._document_weights)
        loss = by_document @ by_document.new_tensor(list(map(self.learns_document, items)))
        for item, logits in zip(items, sentences, strict=True):
            if labels := self.sentence_labels(item):
                each = self._surprise(logits, labels, self._sentence_weights)
                loss = loss + each.sum() / self._usual_sentences
        return loss / len(items)

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        pairs = zip(*self.logits(items), strict=True)
        return [{"charges": whole.sigmoid(), "sentences": each.sigmoid()} for whole, each in pairs]

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        indicated = output["sentences"] > choice.get("threshold", 0.5)
        evidence = charge_evidence(sentences_of(item.case), indicated, self.charge_names)
        return Verdict(self.decide(output, choice), evidence)

    def departures(self) -> list[str]:
        recipe = self.recipe
        stated: dict[str, object] = {
            f"AdamW, with warm-up, decay and gradient clipping, runs {recipe.epochs} epochs "
            f"in batches of {recipe.batch_size} at a peak rate of {recipe.learning_rate}. "
            "The paper has 200 epochs, 64 and 0.001.": True,
            "Dropout of 0.5 acts on word, sentence and document vectors, and nowhere else.": True,
            "The threshold is selected, not fixed at 0.5, and the likeliest charge is always "
            "given.": self.task.multi_label,
        }
        return [*self.reader.embedding.departures(), *super().departures(), *holding(stated)]

    def _units(self, items: list[Item]) -> list[str]:
        texts = (text for document in masked_sentences(items, self.tagger) for text in document)
        return [unit for text in texts for unit in self.reader.units(text)]

    def _surprise(
        self, logits: Tensor, labels: list[tuple[str, ...]], weights: Tensor | None
    ) -> Tensor:
        targets = self.tensor(self.targets(labels))
        return F.binary_cross_entropy_with_logits(
            logits, targets, pos_weight=weights, reduction="none"
        ).mean(1)


class DocumentNetwork(SentenceNetwork):
    """A second GRU reads the sentences, and the document is classified as they are."""

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.sentence_gru = BiGru()
        self.sentence_attention = GlobalAttention()

    def logits(self, items: list[Item]) -> tuple[Tensor, list[Tensor]]:
        vectors, lengths = self.sentence_vectors(items)
        match = self.matcher()
        by_sentence = match(self.dropped(vectors))
        documents = self.documents(States.of(vectors, lengths), by_sentence)
        return match(self.dropped(documents)), list(by_sentence.split(lengths))

    def documents(self, sentences: States, by_sentence: Tensor) -> Tensor:
        """(documents, width), from the sentences' vectors and their logits."""
        return self.sentence_attention(self.sentence_gru(sentences))

    def learns_document(self, item: Item) -> bool:
        return True
