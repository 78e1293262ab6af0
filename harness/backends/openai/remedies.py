"""What to tell a user whose settings a server rejects."""

import re
from collections.abc import Mapping
from typing import Any

from harness.backends.openai.failures import CHECK_KEY, Rejected

BY_PARAMETER = {
    "temperature": "Add --temperature none.",
    "response_format": "Use --decode free.",
    "json_schema": "Use --decode free.",
    "max_completion_tokens": "Change --max-tokens, or swap it for --request-field max_tokens=N.",
    "max_tokens": "Change --max-tokens.",
    "reasoning_effort": "Change --reasoning-effort, or leave it out.",
    "model": "Check the name in --model.",
}


def remedy(rejection: Rejected, request_fields: Mapping[str, Any]) -> str:
    """For a rejection that harmless text gets too."""
    if rejection.is_forbidden:
        account = "Even harmless text is refused, so ask the service about the account."
        return account if rejection.is_known else CHECK_KEY
    if rejection.outcome == "too_long":
        return "Even a short prompt does not fit: lower --max-tokens."
    if rejection.outcome == "unreadable":
        return "Mend the server's reasoning parser, or turn the model's thinking off."
    for name in request_fields:
        if re.search(rf"\b{re.escape(name)}\b", rejection.message):
            other = "swap it for --max-tokens" if name == "max_tokens" else "leave it out"
            return f"Change --request-field {name}, or {other}."
    remedies = (text for name, text in BY_PARAMETER.items() if name in rejection.message)
    return next(remedies, "Check --request-field and the template's roles.")
