"""Ways to word one request. None changes what is asked, so none is part of a store key."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from harness.backends.protocol import Request

LIST_BOUNDS = frozenset({"minItems", "maxItems"})


@dataclass(frozen=True)
class Dialect:
    streams: bool = False
    omitted: frozenset[str] = frozenset()
    """Among `stream_options` and the schema's `LIST_BOUNDS`."""
    has_old_budget: bool = False
    """Whether `max_completion_tokens` goes by its older name."""

    def body(self, fields: Mapping[str, Any], request: Request) -> dict[str, Any]:
        body = {**fields, "messages": request.messages}
        if self.has_old_budget:
            body["max_tokens"] = body.pop("max_completion_tokens")
        if self.streams:
            body["stream"] = True
            if "stream_options" not in self.omitted:
                body.setdefault("stream_options", {"include_usage": True})
        if request.form:
            schema = request.form.schema()
            for value in schema["properties"].values():
                for keyword in self.omitted:
                    value.pop(keyword, None)
            named = {"name": "charges", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def without_named(self, complaint: str) -> "Dialect":
        """Leave out what the server's complaint names, if it can be done without."""
        named = {name for name in ("stream_options", *LIST_BOUNDS) if name in complaint}
        return replace(self, omitted=self.omitted | named)

    def alternatives(self, request: Request) -> Iterator["Dialect"]:
        """Itself, then what to try when even harmless text is rejected."""
        omissions = [self.omitted]
        if request.form and request.form.multi_label:
            omissions.append(self.omitted | LIST_BOUNDS)
        for omitted, streams in product(omissions, (self.streams, not self.streams)):
            yield replace(self, streams=streams, omitted=omitted)
