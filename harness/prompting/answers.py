"""The JSON object that prompts ask for and that constrained decoding enforces."""

import json
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

from harness.cases import ChargesByDefendant

UNNAMED_KEY = "charges"


def format_answer(charges: ChargesByDefendant, multi_label: bool) -> str:
    return _json(
        {
            name or UNNAMED_KEY: list(given) if multi_label else given[0]
            for name, given in charges.items()
        }
    )


@dataclass(frozen=True, slots=True)
class AnswerForm:
    """The answers open to one case: listed charges, for exactly its defendants."""

    defendants: tuple[str, ...]
    charges: tuple[str, ...]
    multi_label: bool

    @property
    def keys(self) -> list[str]:
        return [name or UNNAMED_KEY for name in self.defendants]

    def opening_with(self, defendant: str) -> "AnswerForm":
        """For ranking one defendant's charges. A second only shows that the answer goes on."""
        others = [other for other in self.defendants if other != defendant]
        return replace(self, defendants=(defendant, *others[:1]))

    def schema(self) -> dict[str, Any]:
        # One shared definition keeps the schema under OpenAI's limit on enum values.
        value: dict[str, Any] = {"$ref": "#/$defs/charge"}
        if self.multi_label:
            value = {"type": "array", "items": value, "minItems": 1, "maxItems": len(self.charges)}
        return {
            "type": "object",
            "properties": dict.fromkeys(self.keys, value),
            "required": self.keys,
            "additionalProperties": False,
            "$defs": {"charge": {"type": "string", "enum": list(self.charges)}},
        }

    def accepts(self, text: str) -> bool:
        try:
            answer = json.loads(text)
        except (ValueError, RecursionError):
            return False
        if not isinstance(answer, dict) or set(answer) != set(self.keys):
            return False
        lists = [value if self.multi_label else [value] for value in answer.values()]
        return all(
            isinstance(given, list) and all(charge in self.charges for charge in given)
            for given in lists
        )

    def pieces(self) -> Generator[list[str], int, None]:
        """Walk through an answer: yield the texts that may come next, and be sent the choice.

        Every piece after the first starts with a space, where tokenizers split anyway, so the
        pieces' tokens are those that the model saw in the demonstrations.
        """
        for position, key in enumerate(self.keys):
            yield [(" " if position else "{") + _json(key) + ":"]
            end = "}" if position == len(self.defendants) - 1 else ","
            left = [_json(charge) for charge in self.charges]
            if not self.multi_label:
                yield [f" {charge}{end}" for charge in left]
                continue
            start = " ["
            while True:
                closing = [f"{start}{charge}]{end}" for charge in left]
                continuing = [f"{start}{charge}," for charge in left] if len(left) > 1 else []
                choice = yield closing + continuing
                if choice < len(closing):
                    break
                del left[choice - len(closing)]
                start = " "


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
