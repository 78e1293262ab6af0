"""The sentence-level multi-task model (Paul et al., COLING 2020, section 3) and its baselines.

| Architecture | Sentence | Document           | Charges                                  |
|--------------|----------|--------------------|------------------------------------------|
| bigru        | word GRU | union of sentences | linear                                   |
| han          | word GRU | sentence GRU       | linear                                   |
| hier-bert    | encoder  | sentence GRU       | linear                                   |
| han-siamese  | word GRU | sentence GRU       | matched to a second HAN's vectors        |
| fla          | word GRU | sentence GRU       | fact-driven attention, GRU over charges  |
| sentence-mtl | either   | the same, and eq. 1 | fact-driven attention, Set Transformer  |
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.attention import BiGru, GlobalAttention, States
from harness.models.base import Arrays, Choice, Item, Task, Verdict
from harness.models.frozen import embedder, entity_finder
from harness.models.masking import masked_sentences
from harness.models.matchers import AttentiveMatcher, LinearMatcher, SiameseMatcher
from harness.models.network import Network
from harness.models.passages import charge_evidence, sentence_labels, sentences_of
from harness.models.sentences import DROPOUT, HashedEmbedding, PretrainedEmbedding, SentenceReader


class HierarchicalNetwork(Network):
    weight_decay = 5e-4
    decay_is_decoupled = False

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        recipe, name, count = self.recipe, task.architecture, len(task.charges)
        assert recipe.encoder and recipe.entity_model
        revision = task.revisions.get(recipe.entity_model)
        self._finder = entity_finder(recipe.entity_model, revision, self.device)
        embedding = (
            HashedEmbedding()
            if recipe.ablation == "no-pretrained-vectors"
            else PretrainedEmbedding(
                embedder(recipe.encoder, task.revisions[recipe.encoder], self.device)
            )
        )
        by_word = not (recipe.sentence_encoder or name == "hier-bert")
        self.reader = SentenceReader(embedding, by_word)
        self.word_attention = GlobalAttention()
        self.sentence_gru = BiGru() if name != "bigru" else None
        self.sentence_attention = GlobalAttention()
        weighting = name == "sentence-mtl" and recipe.ablation != "no-sentence-weighting"
        self.sentence_weight = nn.Linear(count, 1) if weighting else None
        self.matcher: nn.Module = LinearMatcher(count)
        if name in ("han-siamese", "fla", "sentence-mtl"):
            reader = SentenceReader(embedding, by_word)
            rules = [list(filter(str.strip, c.definition.splitlines())) for c in task.charges]
            as_set = name == "sentence-mtl" and recipe.ablation != "gru-matcher"
            siamese = name == "han-siamese"
            self.matcher = (
                SiameseMatcher(reader, rules)
                if siamese
                else AttentiveMatcher(reader, rules, as_set)
            )
        self.to(self.device)

    def begin(self, items: list[Item]) -> None:
        self.reader.embedding.standardise_on(self._units(items))
        self._document_weights = self._class_weights([item.charges for item in items])
        self._sentence_weights = self._class_weights(
            [labels for item in items for labels in sentence_labels(item)]
        )

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.reader.embedding.read_ahead(self._units(items))
        return super().outputs(items)

    def logits(self, items: list[Item]) -> tuple[Tensor, list[Tensor]]:
        """(documents, charges), and for each document (sentences, charges)."""
        documents = masked_sentences(items, self._finder)
        lengths = [len(sentences) for sentences in documents]
        vectors = self.word_attention(
            self.reader([s for sentences in documents for s in sentences])
        )
        match = self.matcher()
        by_sentence = match(F.dropout(vectors, DROPOUT, self.training))
        split = list(by_sentence.split(lengths))
        if not self.sentence_gru:
            return torch.stack([logits.amax(0) for logits in split]), split
        sentences = States.of(vectors, lengths)
        states = self.sentence_gru(sentences)
        if self.recipe.sentence_encoder:  # so that a GRU fitted on few cases cannot lose them
            states = States(states.values + sentences.values, lengths)
        document = self.sentence_attention(states)
        if self.sentence_weight:  # eq. 1
            scores = States.of(self.sentence_weight(by_sentence.sigmoid()), lengths)
            document = document + states.weighted(scores.values[..., 0])
        return match(F.dropout(document, DROPOUT, self.training)), split

    def loss(self, items: list[Item]) -> Tensor:
        documents, sentences = self.logits(items)
        loss = documents.new_zeros(())
        pairs = zip(items, sentences, strict=True)
        labelled = [
            (sentence_labels(item), logits)
            for item, logits in pairs
            if item.example.sentence_charges and self.recipe.ablation != "document-only"
        ]
        if labelled:
            labels = [charges for document, _ in labelled for charges in document]
            logits = torch.cat([logits for _, logits in labelled])
            loss += self._weighted_loss(logits, labels, self._sentence_weights)
        if self.sentence_gru or not labelled:  # a flat model learns from sentences if it can
            loss += self._weighted_loss(
                documents, [i.charges for i in items], self._document_weights
            )
        return loss

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        pairs = zip(*self.logits(items), strict=True)
        return [{"charges": whole.sigmoid(), "sentences": each.sigmoid()} for whole, each in pairs]

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        indicated = output["sentences"] > choice.get("threshold", 0.5)
        evidence = charge_evidence(sentences_of(item.case), indicated, self.charge_names)
        return Verdict(self.decide(output, choice), evidence)

    def _units(self, items: list[Item]) -> list[str]:
        texts = (text for document in masked_sentences(items, self._finder) for text in document)
        return sorted({unit for text in texts for unit in self.reader.units(text)})

    def _class_weights(self, labels: list[tuple[str, ...]]) -> Tensor | None:
        if self.recipe.ablation == "no-class-weights":
            return None
        positives = self.targets(labels).sum(0)
        return self.tensor((len(labels) - positives + 1) / (positives + 1))

    def _weighted_loss(
        self, logits: Tensor, labels: list[tuple[str, ...]], weights: Tensor | None
    ) -> Tensor:
        targets = self.tensor(self.targets(labels))
        return F.binary_cross_entropy_with_logits(logits, targets, pos_weight=weights)
