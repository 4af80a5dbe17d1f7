"""A service's errors: how to describe them to the user, and when to retry."""

import contextlib
import time
from email.utils import parsedate_to_datetime

import openai

from gp_snake.problems.boards.llm.censor import Censor
from gp_snake.problems.boards.llm.services import Service, is_qwen

_OVERLOAD_RETRIES = 2
_MAX_BACKOFF_SECONDS = 20.0  # the longest wait between tries, unless the service asks for more
_NO_CREDIT = ("exceeded_current_quota_error", "Arrearage", "insufficient_quota")


def _lacks_credit(error: openai.APIError, service: Service) -> bool:
    # At Qwen, insufficient_quota means the limit on tokens per minute, and not a lack of credit.
    words = _NO_CREDIT[:2] if is_qwen(service.url) else _NO_CREDIT
    return getattr(error, "status_code", 0) == 402 or error.code in words or error.type in words


def _status(error: openai.APIError) -> int:
    """Return the HTTP status, or 0 if none. A rate limit reported in mid-stream counts as 429."""
    return getattr(error, "status_code", 429 if str(error.code) == "429" else 0)


def _message_in(body: object) -> object:
    """Find the message in an error's body. Servers use several keys, and sometimes a list."""
    if isinstance(body, list) and body:
        return _message_in(body[0])
    if isinstance(body, dict):
        said = (body.get(name) for name in ("message", "detail", "error", "msg"))
        return _message_in(next(filter(None, said), None))
    return body


def describe_error(error: Exception, service: Service, censor: Censor) -> str:
    if isinstance(error, openai.APITimeoutError) or "Timeout" in type(error).__name__:
        return f"{service.url} timed out"
    if isinstance(error, openai.APIConnectionError):
        return f"{service.url} cannot be reached, or the connection broke"
    if not isinstance(error, openai.APIError):
        return f"the answer from {service.url} broke off, or is not in the chat protocol"
    status, said = _status(error), _message_in(error.body)
    if _lacks_credit(error, service):
        return f"the account at {service.url} has no credit left"
    if status == 401 and not censor.key:
        return f"{service.url} needs a key, and none is set for that address"
    if status == 401:
        advice = ". A key works only in its own region" if is_qwen(service.url) else ""
        has_detail = isinstance(error.body, dict) and "detail" in error.body
        # Only a `detail` is shown, since a `message` quotes the key.
        words = f" ({censor.mask_error(said)})" if has_detail else ""
        return f"{service.url} did not accept the key{words}{advice}"
    if status == 429:
        words = f" ({censor.mask_error(said)})" if said else ""
        return f"{service.url} stayed at its rate limit for longer than the move may take{words}"
    problem = "redirects elsewhere" if 300 <= status < 400 else "refused or failed"
    words = censor.mask_error(said or "no reason given")
    return f"{service.url} {problem} ({status or 'in mid-answer'}: {words})"


def _retry_after(text: str) -> float | None:
    """Return the seconds to wait from a Retry-After header, which holds seconds or a date."""
    with contextlib.suppress(ValueError):
        return max(0.0, float(text))
    with contextlib.suppress(ValueError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None


class RetryPolicy:
    """The retries of one request. The caller must enforce the move's time limit."""

    def __init__(self, service: Service) -> None:
        self._service, self._limits, self._overloads = service, 0, 0

    def retry_delay(self, error: Exception) -> float | None:
        """Return the seconds to wait before the next try, or None to give up."""
        if not isinstance(error, openai.APIError) or _lacks_credit(error, self._service):
            return None
        headers = error.response.headers if isinstance(error, openai.APIStatusError) else {}
        asked, status = _retry_after(headers.get("retry-after", "")), _status(error)
        # A service with a per-minute limit may ask for a one-second wait again and again. So from
        # the second time on, wait at least as long as the exponential backoff.
        if status == 429:
            backoff = min(2.0 ** min(self._limits, 10), _MAX_BACKOFF_SECONDS)
            self._limits += 1
            return backoff if asked is None else max(asked, backoff if self._limits > 1 else 0)
        if status in (500, 502, 503, 504, 529) and self._overloads < _OVERLOAD_RETRIES:
            self._overloads += 1
            return float(self._overloads) if asked is None else asked
        return None
