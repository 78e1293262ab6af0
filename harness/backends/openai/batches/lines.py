"""The JSON Lines that a job takes and gives."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Final

from pydantic import BaseModel

from harness.backends.openai.dialect import Dialect
from harness.backends.openai.failures import Passing, Redact, Result, read_error
from harness.backends.openai.responses import read_completion, read_enclosed_error
from harness.backends.protocol import Reply, Request

ENDPOINT: Final = "/v1/chat/completions"
MISSING = Passing("no line for it in the batch's results")


class _Response(BaseModel):
    status_code: int = 200
    body: Any = None


class _Line(BaseModel):
    custom_id: str
    response: _Response | None = None
    error: Any = None


@dataclass(frozen=True)
class Returned:
    key: str
    result: Result
    body: bytes = b""
    """What came with status 200, and so may be billed."""


def request_line(request: Request, fields: Mapping[str, Any], dialect: Dialect) -> bytes:
    body = replace(dialect, streams=False).body(fields, request)
    line = {"custom_id": request.key, "method": "POST", "url": ENDPOINT, "body": body}
    # Half a surrogate pair's backslash form is also its JSON form.
    return json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def read_results(content: bytes, redact: Redact) -> Iterator[Returned]:
    for text in content.splitlines():
        try:
            line = _Line.model_validate(json.loads(text))
        except (ValueError, RecursionError):
            continue  # its request is then missing, and is asked again
        if not (line.response and line.response.body):
            failure = read_enclosed_error(line.error, redact) if line.error else MISSING
            yield Returned(line.custom_id, failure)
            continue
        status, body = line.response.status_code, json.dumps(line.response.body)
        if status != 200:
            yield Returned(line.custom_id, read_error(status, {}, body, redact))
            continue
        result = read_completion(body.encode(), redact)
        if isinstance(result, Reply):
            result = replace(result, is_batched=True)
        yield Returned(line.custom_id, result, body.encode())
