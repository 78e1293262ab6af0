"""Which server is asked, and which key it may see."""

import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from harness.backends.options import ModelOptions
from harness.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Endpoint:
    url: str
    key_variable: str | None
    needs_key: bool
    from_environment: bool
    """Whether it is the server that the client's own environment variables are meant for."""

    @classmethod
    def of(cls, options: ModelOptions) -> "Endpoint":
        url = (options.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        url = url.removesuffix("/chat/completions")
        _check_url(url)
        own = not options.base_url or url == OPENAI_URL
        variable = options.api_key_env or (OPENAI_KEY if own else None)
        return cls(url, variable, bool(options.api_key_env) or url == OPENAI_URL, own)

    def key(self) -> str:
        key = os.environ.get(self.key_variable or "", "").strip()
        if self.needs_key and not key:
            # What was typed may be the key itself, so only a plain variable name is repeated.
            named = re.fullmatch(r"[A-Z][A-Z0-9_]*", self.key_variable or "")
            variable = self.key_variable if named else "named by --api-key-env"
            raise InputError(
                f"The environment variable {variable} is not set. Put the key for {self.url} in "
                "it, or name another server with --base-url."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has. Set it again.")
        return key

    def headers(self, omit: Any) -> dict[str, Any]:
        """Headers that override what the client would take from the environment."""
        ambient = []
        if not self.from_environment:
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in custom]
            ambient = ["OpenAI-Organization", "OpenAI-Project", *names]
        withheld = {name: omit for name in ambient if name.lower() != "authorization"}
        return withheld | {"Authorization": f"Bearer {key}" if (key := self.key()) else omit}

    def redact(self, text: str) -> str:
        """Some services quote the key in their errors, whole or in part."""
        text = re.sub(r"\bsk-[\w*.-]{6,}", "[key]", text)
        key = self.key()
        # A dummy key such as "x" is no secret where it is part of a word.
        pattern = re.escape(key) if len(key) >= 8 else rf"(?<!\w){re.escape(key)}(?!\w)"
        return re.sub(pattern, "[key]", text) if key else text


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The base URL must be an address such as http://localhost:8000/v1.")
    if "api-version=" in parts.query:
        raise InputError(
            f"For Azure, use --base-url {parts.scheme}://{parts.hostname}/openai/v1, which takes "
            "no api-version, and name the deployment as the model: openai/DEPLOYMENT."
        )
    if "@" in parts.netloc or parts.query:
        raise InputError(
            "The base URL is recorded with each run, so it may hold no password or query. Put the "
            "key in an environment variable and name that with --api-key-env."
        )
