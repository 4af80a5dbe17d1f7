"""One streamed answer from a service that speaks the OpenAI chat protocol."""

import contextlib
import queue
from collections.abc import Callable
from threading import Event, Thread
from typing import Any

import openai

from gp_snake.boards.llm.services import PRESETS, Service
from gp_snake.boards.players.player import Forfeit, Turn
from gp_snake.errors import printable

MAX_CHARACTERS = 1_000_000
_RETRIES = 2  # after a rate limit or an overload
_LONGEST_WAIT, _POLL_SECONDS = 20.0, 0.05
_HEADERS_SENT = {"host", "accept", "content-type", "content-length", "user-agent"}
_NO_CREDIT = ("exceeded_current_quota_error", "Arrearage", "insufficient_quota")


class CutOff(Exception):
    """The service ended the answer early, and half of h12 is another move. Says by what."""


class _Censor:
    """Keeps a key out of text that arrives in pieces, should a service echo it."""

    def __init__(self, key: str) -> None:
        self._key, self.held = key, ""

    def passed(self, piece: str) -> str:
        text = self.whole(self.held + piece)
        start = next((n for n in range(len(text)) if self._key.startswith(text[n:])), len(text))
        self.held = text[start:]
        return text[:start]

    def whole(self, text: str) -> str:
        """A few letters are a placeholder for a local server, and may well be part of a move."""
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _lacks_credit(error: openai.APIError, service: Service) -> bool:
    # At Qwen, insufficient_quota is a limit on tokens a minute.
    words = _NO_CREDIT[:2] if service.url == PRESETS["qwen-thinking"].url else _NO_CREDIT
    return getattr(error, "status_code", 0) == 402 or error.code in words or error.type in words


def _trouble(error: Exception, service: Service, censor: _Censor) -> str:
    if isinstance(error, openai.APITimeoutError) or "Timeout" in type(error).__name__:
        return f"{service.url} timed out"
    if isinstance(error, openai.APIConnectionError):
        return f"{service.url} cannot be reached, or the connection broke"
    if not isinstance(error, openai.APIError):
        return f"the answer from {service.url} broke off, or is not in the chat protocol"
    status = getattr(error, "status_code", 0)
    if _lacks_credit(error, service):
        return f"the account at {service.url} has no credit left"
    if status == 401:  # its own message may quote part of the key
        return f"{service.url} did not accept the key"
    if status == 429:
        return f"{service.url} has reached its rate limit; wait a minute"
    said = error.body.get("message") if isinstance(error.body, dict) else error.body
    problem = "redirects elsewhere" if 300 <= status < 400 else "refused or failed"
    words = printable(censor.whole(str(said or "no reason given")))[:200]
    return f"{service.url} {problem} ({status or 'in mid-answer'}: {words})"


def _wait_for(error: Exception, service: Service, attempt: int) -> float | None:
    """Seconds until it is worth another try, if it is."""
    if not isinstance(error, openai.APIStatusError) or _lacks_credit(error, service):
        return None
    if attempt == _RETRIES or error.status_code not in (429, 500, 502, 503):
        return None
    asked = error.response.headers.get("retry-after", "")
    seconds = float(asked) if asked.isdecimal() else 2.0**attempt
    return seconds if seconds <= _LONGEST_WAIT else None


def _client(service: Service, key: str, seconds: float) -> openai.OpenAI:
    def only_our_headers(request: Any) -> None:
        """The client adds others from OPENAI_* variables, which were not meant for this address."""
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    hooks = {"request": [only_our_headers]}
    http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks)
    return openai.OpenAI(
        api_key="unused", base_url=service.url, timeout=seconds, max_retries=0, http_client=http
    )


def _stream(
    client: openai.OpenAI, service: Service, prompt: str, options: dict[str, Any], stop: Event
) -> "queue.SimpleQueue[tuple[str, str] | Exception | None]":
    """Pieces of (reasoning, answer), then None or an error. A thread lets us stop waiting."""
    pieces: queue.SimpleQueue[tuple[str, str] | Exception | None] = queue.SimpleQueue()

    def listen() -> None:
        try:
            with client.chat.completions.create(
                model=service.model,
                messages=[{"role": "user", "content": prompt}],
                stream=True,
                extra_body={**service.extra, **options},
            ) as chunks:
                finish = None
                for chunk in chunks:
                    if stop.is_set():
                        return
                    for choice in (chunk.choices or [])[:1]:
                        said = choice.delta.to_dict() if choice.delta else {}
                        reasoning = said.get("reasoning_content") or said.get("reasoning")
                        pieces.put((str(reasoning or ""), str(said.get("content") or "")))
                        finish = choice.finish_reason or finish
            if finish in ("length", "content_filter"):
                raise CutOff("a token limit" if finish == "length" else "a content filter")
            pieces.put(None if finish else EOFError())
        except Exception as error:
            pieces.put(error)

    Thread(target=listen, daemon=True).start()
    return pieces


def ask(
    service: Service, key: str, prompt: str, options: dict[str, Any], seconds: float, turn: Turn
) -> str:
    """The answer without its reasoning. Both are narrated as they come."""
    censor, stop = _Censor(key), Event()

    def wait_until(is_ready: Callable[[], bool]) -> None:
        while not turn.is_over(seconds):
            if is_ready():
                return
            turn.abandoned.wait(_POLL_SECONDS)
        raise Forfeit(f"{service.url} timed out: no move within {seconds:g} seconds")

    with contextlib.ExitStack() as stack:
        client = stack.enter_context(_client(service, key, seconds))
        stack.callback(stop.set)
        for attempt in range(_RETRIES + 1):
            pieces, answer, length = _stream(client, service, prompt, options, stop), "", 0
            while True:
                wait_until(lambda: not pieces.empty())  # noqa: B023
                if not isinstance(piece := pieces.get(), tuple):
                    break
                gap = "\n\n" if piece[1] and length and not answer else ""
                turn.narrate(censor.passed(piece[0] + gap + piece[1]))
                answer, length = answer + piece[1], length + len(piece[0]) + len(piece[1])
                if length > MAX_CHARACTERS:
                    raise Forfeit(f"its answer passed {MAX_CHARACTERS:,} characters")
            if piece is None:
                turn.narrate(censor.held)
                return censor.whole(answer)
            if isinstance(piece, CutOff):
                raise piece
            wait = _wait_for(piece, service, attempt)
            if wait is None or turn.is_over(seconds - wait):
                break
            turn.narrate(f"[The service is busy. Trying again in {wait:g} s.]\n")
            turn.abandoned.wait(wait)
    assert isinstance(piece, Exception)
    raise Forfeit(_trouble(piece, service, censor))
