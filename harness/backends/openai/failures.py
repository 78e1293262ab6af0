"""Sorting a server's errors. Wording only suggests a kind: the session looks for evidence."""

import json
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from harness.backends.protocol import Reply
from harness.cases import Outcome

OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|maximum (model|prompt) length|prompt is too long"
    r"|input (is )?too long|input token count|too many (input )?tokens"
    r"|range of input length|max(imum)?[_ ](position|sequence length)|超长|上下文",
    re.IGNORECASE,
)
FILTER = re.compile(
    r"content[_ ](filter|policy|management)|data_?inspection_?failed|content exists risk"
    r"|prohibited|moderation|flagged|guardrail|blocklist|recitation|usage (guideline|polic)"
    r'|\bsafety\b|(?<!-)\bsensitive|"code": "?1301\b|敏感|不安全|违规',
    re.IGNORECASE,
)
TEMPORARY = re.compile(
    r"temporar|unavailable|timed? ?out|overload|not (been )?respond|暂时|超时|繁忙",
    re.IGNORECASE,
)
RATE = re.compile(
    r"\bper[_ -]?(second|min|hour|day)|\b[TR]P[SMHD]\b|rate[_ -]?limit|throttl|allocat"
    r"|#token-limit|每分钟|限流|频率",
    re.IGNORECASE,
)
ACCOUNT = re.compile(
    r"account|organi[sz]ation|quota|\b(tier|plan)\b|账[户号]|[配限]额", re.IGNORECASE
)
NO_CREDIT = re.compile(
    r'insufficient[_ ](balance|credit|fund)|credit balance|arrear|"code": "?1113\b|余额不足|欠费',
    re.IGNORECASE,
)
ECHOES = ("input", "flagged_input", "prompt", "messages")
"""Keys under which an error quotes the case, whose words say nothing of the error."""
THROTTLING = (429, 503, 529)
GATEWAY_TIMEOUTS = (408, 502, 504, 520, 522, 524, 598)
WRONG_ADDRESS = (404, 405, 407, 410)
ADD_CREDIT = "Add credit to the account."
CHECK_KEY = "Check the key, and that --api-key-env names its variable."
WRONG_NAME = "Check the name in --model, and --base-url, which often ends in /v1."
ACCOUNT_LIMIT = "That is the account's limit, not the context window: raise it, or wait."


@dataclass(frozen=True)
class Passing:
    """The service's own trouble. The same request may succeed later."""

    message: str
    throttled: bool = False
    retry_after: float | None = None
    unreachable: bool = False
    may_be_idle: bool = False
    """Whether a gateway may have hung up because nothing was sent while the model worked."""
    remedy: str = ""
    """What to do if it lasts."""


@dataclass(frozen=True)
class Rejected:
    """One request failed, and only other requests can show whether its case is the cause."""

    message: str
    outcome: Outcome = "refused"
    """What it counts as if the case is the cause."""
    is_known: bool = False
    """Whether its wording says why."""
    is_forbidden: bool = False
    """Whether its status is that of a key without rights."""

    def as_reply(self) -> Reply:
        is_unexplained = not self.is_known and self.outcome != "unreadable"
        return Reply(self.message, self.outcome, may_be_too_long=is_unexplained)


@dataclass(frozen=True)
class Doomed:
    """No request can succeed until the user acts."""

    message: str
    remedy: str
    may_be_throttling: bool = False
    """Some services word their limit by the minute as others word a lack of credit."""


Failure = Passing | Rejected | Doomed
Result = Reply | Failure
Redact = Callable[[str], str]


def read_error(status: int, headers: Mapping[str, str], body: str, redact: Redact) -> Failure:
    found = parsed(body)
    text = json.dumps(found, ensure_ascii=False)  # some servers escape their Chinese
    message, wait = f"HTTP {status}: {summary(found, redact)}", _retry_after(headers)
    if status == 402 or NO_CREDIT.search(text):
        return Doomed(message, ADD_CREDIT)
    if "insufficient_quota" in text and wait is None and not RATE.search(text):
        return Doomed(message, ADD_CREDIT, may_be_throttling="billing" not in text)
    if status == 500 and not TEMPORARY.search(text):  # some gateways wrap every error so
        if OVERFLOW.search(text):
            return Rejected(message, "too_long", is_known=True)
        if FILTER.search(text):
            return Rejected(message, "filtered")
    if status in (408, 409, 429) or status >= 500:
        return Passing(message, status in THROTTLING, wait, may_be_idle=status in GATEWAY_TIMEOUTS)
    if status == 401:
        return Doomed(message, CHECK_KEY)
    if _is_account_limit(status, text) or (status == 413 and wait is not None):
        return Passing(message, throttled=True, retry_after=wait, remedy=ACCOUNT_LIMIT)
    if OVERFLOW.search(text):
        return Rejected(message, "too_long", is_known=True)
    is_forbidden, is_filter = status in (403, 451), bool(FILTER.search(text))
    if is_filter and TEMPORARY.search(text) and not is_forbidden:
        return Passing(message, retry_after=wait)
    if is_filter or is_forbidden:
        return Rejected(message, "filtered", is_filter, is_forbidden)
    if status >= 400 and status not in WRONG_ADDRESS:
        return Rejected(message)
    return Doomed(message, WRONG_NAME)


def was_misread(stored: Reply) -> bool:
    """Whether an earlier release stored a failure of the service as this case's own."""
    if stored.outcome == "answered":
        return not stored.text.strip()
    if not (status := re.match(r"HTTP (\d+)", stored.text)):
        return False
    if stored.outcome == "too_long":
        return _is_account_limit(int(status[1]), stored.text)
    return bool(TEMPORARY.search(stored.text) or ACCOUNT.search(stored.text))


def parsed(body: str) -> Any:
    try:
        return json.loads(body, object_hook=lambda o: {k: o[k] for k in o if k not in ECHOES})
    except (ValueError, RecursionError):
        return body


def summary(found: Any, redact: Redact) -> str:
    if isinstance(found, list) and found:  # Gemini wraps its error in a list
        found = found[0]
    for key in ("error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(key) or found
    return " ".join(redact(str(found)).split())[:500]


def _is_account_limit(status: int, text: str) -> bool:
    if status == 413:
        return bool(RATE.search(text) or ACCOUNT.search(text))
    return status != 422 and bool(RATE.search(text))  # its message may quote the case


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers.get("retry-after", "")
        return (
            parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
        )
    except ValueError:
        return None
