"""What a service's failure means: in words, and as the time until it is worth another try."""

import contextlib
import time
from email.utils import parsedate_to_datetime

import openai

from gp_snake.boards.llm.censor import Censor
from gp_snake.boards.llm.services import Service, is_qwen

_OVERLOAD_RETRIES = 2
_LONGEST_GUESS = 20.0  # seconds between tries, if the service does not say
_NO_CREDIT = ("exceeded_current_quota_error", "Arrearage", "insufficient_quota")


def _lacks_credit(error: openai.APIError, service: Service) -> bool:
    # At Qwen, insufficient_quota is a limit on tokens a minute.
    words = _NO_CREDIT[:2] if is_qwen(service.url) else _NO_CREDIT
    return getattr(error, "status_code", 0) == 402 or error.code in words or error.type in words


def _status(error: openai.APIError) -> int:
    """A rate limit may also be told inside a stream that began well."""
    return getattr(error, "status_code", 429 if str(error.code) == "429" else 0)


def _own_words(body: object) -> object:
    """Servers put them under one of several names, and sometimes in a list."""
    if isinstance(body, list) and body:
        return _own_words(body[0])
    if isinstance(body, dict):
        said = (body.get(name) for name in ("message", "detail", "error", "msg"))
        return _own_words(next(filter(None, said), None))
    return body


def in_words(error: Exception, service: Service, censor: Censor) -> str:
    if isinstance(error, openai.APITimeoutError) or "Timeout" in type(error).__name__:
        return f"{service.url} timed out"
    if isinstance(error, openai.APIConnectionError):
        return f"{service.url} cannot be reached, or the connection broke"
    if not isinstance(error, openai.APIError):
        return f"the answer from {service.url} broke off, or is not in the chat protocol"
    status, said = _status(error), _own_words(error.body)
    if _lacks_credit(error, service):
        return f"the account at {service.url} has no credit left"
    if status == 401 and not censor.key:
        return f"{service.url} needs a key, and none is set for that address"
    if status == 401:
        advice = ". A key works only in its own region" if is_qwen(service.url) else ""
        has_detail = isinstance(error.body, dict) and "detail" in error.body
        words = f" ({censor.complaint(said)})" if has_detail else ""  # a message quotes the key
        return f"{service.url} did not accept the key{words}{advice}"
    if status == 429:
        words = f" ({censor.complaint(said)})" if said else ""
        return f"{service.url} stayed at its rate limit for longer than the move may take{words}"
    problem = "redirects elsewhere" if 300 <= status < 400 else "refused or failed"
    words = censor.complaint(said or "no reason given")
    return f"{service.url} {problem} ({status or 'in mid-answer'}: {words})"


def _retry_after(text: str) -> float | None:
    """The header holds seconds or a date."""
    with contextlib.suppress(ValueError):
        return max(0.0, float(text))
    with contextlib.suppress(ValueError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None


class Patience:
    """For one answer. The move's time is the caller's to keep."""

    def __init__(self, service: Service) -> None:
        self._service, self._limits, self._overloads = service, 0, 0

    def wait_for(self, error: Exception) -> float | None:
        """Seconds until it is worth another try, if it is."""
        if not isinstance(error, openai.APIError) or _lacks_credit(error, self._service):
            return None
        headers = error.response.headers if isinstance(error, openai.APIStatusError) else {}
        asked, status = _retry_after(headers.get("retry-after", "")), _status(error)
        if status == 429:  # a limit for each minute may ask for one second, over and over
            guess = min(2.0 ** min(self._limits, 10), _LONGEST_GUESS)
            self._limits += 1
            return guess if asked is None else max(asked, guess if self._limits > 1 else 0)
        if status in (500, 502, 503, 504, 529) and self._overloads < _OVERLOAD_RETRIES:
            self._overloads += 1
            return float(self._overloads) if asked is None else asked
        return None
