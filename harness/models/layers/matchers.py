"""From a fact vector, a sentence's or a document's, to a logit for each charge.

Calling a matcher reads the charges' definitions once, and returns the function that matches.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from harness.models.layers.attention import (
    WIDTH,
    BiGru,
    FactAttention,
    States,
)

Match = Callable[[Tensor], Tensor]


class LinearMatcher(nn.Module):
    def __init__(self, charges: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(WIDTH, charges)

    def forward(self) -> Match:
        return self.classifier


class RuleReader(nn.Module):
    def __init__(self, reader: nn.Module, rules: list[list[str]]) -> None:
        super().__init__()
        self.reader = reader
        self.sentence_gru = BiGru()
        self.sentences = [sentence for rule in rules for sentence in rule]
        self.lengths = [len(rule) for rule in rules]


class AttentiveMatcher(RuleReader):
    """The Charge Encoding Layer and the Matching Layer (Paul et al., Figure 1b and eq. 2)."""

    def __init__(self, reader: nn.Module, rules: list[list[str]], relate: nn.Module) -> None:
        super().__init__(reader, rules)
        self.word_attention = FactAttention()
        self.sentence_attention = FactAttention()
        self.charge_attention = FactAttention()
        self.relate = relate
        self.classifier = nn.Linear(2 * WIDTH, len(rules))

    def forward(self) -> Match:
        words = self.reader(self.sentences)
        one_state_each = max(words.lengths) == 1
        # With no words to attend to, the sentences' states do not depend on the facts.
        fixed = one_state_each and self.sentence_gru(States.of(words.values[:, 0], self.lengths))

        def match(facts: Tensor) -> Tensor:
            rules = self.sentence_attention(fixed, facts) if fixed else self._rules(words, facts)
            related = self.relate(States(rules, [len(self.lengths)] * len(facts)))
            charges = self.charge_attention.own(related, facts)[:, 0]  # (facts, width)
            return self.classifier(torch.cat([facts, charges], dim=-1))

        return match

    def _rules(self, words: States, facts: Tensor) -> Tensor:
        """(facts, charges, width): each definition as each fact vector reads it."""
        sentences = self.word_attention(words, facts).flatten(0, 1)
        states = self.sentence_gru.over(sentences, self.lengths * len(facts))
        return self.sentence_attention.own(states, facts)
