"""One streamed answer from a service that speaks the OpenAI chat protocol."""

import contextlib
import json
import queue
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from threading import Event, Thread
from typing import Any

import openai

from gp_snake.problems.boards.llm.censor import Censor
from gp_snake.problems.boards.llm.services import Service
from gp_snake.problems.boards.llm.troubles import RetryPolicy, describe_error
from gp_snake.problems.boards.players.player import Forfeit, Turn

MAX_CHARACTERS = 1_000_000
_POLL_SECONDS = 0.05
_HEADERS_SENT = {"host", "accept", "content-type", "content-length", "user-agent"}
_NORMAL_FINISH_REASONS = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_CUT_BY = {"length": "a token limit", "content_filter": "a content filter"}


class NoAnswer(Exception):
    """The model refused or was cut off, and may be asked again.

    A cut-off answer is never played, since h12 cut short is h1, which is another move.
    """


def _client(service: Service, key: str, seconds: float) -> openai.OpenAI:
    def keep_only_our_headers(request: Any) -> None:
        """Drop the headers that the client adds from OPENAI_* variables, meant for another URL."""
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    hooks = {"request": [keep_only_our_headers]}
    http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks)
    return openai.OpenAI(
        api_key="unused", base_url=service.url, timeout=seconds, max_retries=0, http_client=http
    )


def _lines(pieces: Iterable[bytes]) -> Iterator[str]:
    """Yield the stream's lines.

    They are split as bytes, since a model's text may hold characters that `str` takes for line
    ends.
    """
    rest = b""
    for piece in chain(pieces, [b"\n"]):
        *lines, rest = re.split(rb"[\r\n]", rest + piece)
        yield from (line.decode(errors="replace") for line in lines)


def _chunks(lines: Iterable[str], request: Any) -> Iterator[dict[str, Any] | None]:
    """Yield the stream's events, and None for `[DONE]`, which the library's own reader hides."""
    is_error, other_text = False, ""
    for line in lines:
        field, _, data = (part.strip() for part in line.partition(":"))
        if field == "event":
            is_error = data == "error"
        elif field not in ("data", "error"):
            # A line with no field name is a comment, and is dropped.
            other_text = (other_text + line * bool(field))[:10_000]
        elif data == "[DONE]":
            yield None
            return
        elif data:
            chunk = json.loads(data)
            has_error = chunk.get("error") or chunk.get("detail") or chunk.get("object") == "error"
            if is_error or field == "error" or has_error:
                raise openai.APIError("", request, body=chunk.get("error") or chunk)
            yield chunk
    if other_text.startswith("{"):  # the reply was not a stream, but may be an error in JSON
        body = json.loads(other_text)
        if error := body.get("error") or body.get("detail"):
            raise openai.APIError("", request, body=error)


def _texts(content: Any, kind: str = "text") -> Iterator[tuple[str, str]]:
    """Yield the (kind, text) pairs in a delta's content, which is a string or a list of parts.

    A part keeps its content under the name of its type, or under `text` or `summary`. All that is
    inside a part such as `thinking` has that kind, so that it is never taken for the answer.
    """
    if isinstance(content, list):
        for part in content:
            yield from _texts(part, kind)
    elif isinstance(content, dict):
        own = str(content.get("type", "text"))
        inside = content.get(own) or content.get("text") or content.get("summary")
        yield from _texts(inside, own.removeprefix("output_") if kind == "text" else kind)
    elif content:
        yield kind, str(content)


def _stream(
    client: openai.OpenAI, service: Service, prompt: str, options: dict[str, Any], stop: Event
) -> "queue.SimpleQueue[tuple[str, str] | Exception | None]":
    """Start the request on a thread, so that the caller can stop waiting, and return a queue.

    The queue receives (reasoning, answer) pieces, and then None on success or else an exception.
    """
    pieces: queue.SimpleQueue[tuple[str, str] | Exception | None] = queue.SimpleQueue()

    def listen() -> None:
        finish, refusal, is_done = None, "", False
        with client.chat.completions.create(
            model=service.model,
            messages=[{"role": "user", "content": prompt}],
            stream=True,
            extra_body={**service.extra, **options},
        ) as stream:
            for chunk in _chunks(_lines(stream.response.iter_bytes()), stream.response.request):
                if stop.is_set():
                    return
                is_done = chunk is None
                for choice in ((chunk or {}).get("choices") or [])[:1]:
                    delta = choice.get("delta") or {}
                    reasoning = delta.get("reasoning_content") or delta.get("reasoning")
                    for kind, text in chain(
                        _texts(reasoning, "reasoning"),
                        _texts(delta.get("content")),
                        _texts(delta.get("refusal"), "refusal"),
                    ):
                        if kind == "refusal":
                            refusal = (refusal + text)[:1000]
                        else:
                            pieces.put(("", text) if kind == "text" else (text, ""))
                    finish = choice.get("finish_reason") or finish
        if refusal:
            raise NoAnswer(f"The model refused: {refusal}")
        finish = finish and str(finish).lower()
        if finish not in _NORMAL_FINISH_REASONS:
            raise NoAnswer(
                f"The answer was cut off by {_CUT_BY.get(finish, f'the service ({finish})')}."
            )
        if not finish and not is_done:
            raise EOFError

    def listen_and_report() -> None:
        try:
            listen()
            pieces.put(None)
        except Exception as error:
            pieces.put(error)

    Thread(target=listen_and_report, daemon=True).start()
    return pieces


def ask(
    service: Service, key: str, prompt: str, options: dict[str, Any], seconds: float, turn: Turn
) -> str:
    """Return the model's answer without its reasoning. Both go to `turn.narrate` as they arrive.

    Raises:
        NoAnswer: This answer cannot be played, but another might be.
        Forfeit: The service has failed, or the move's time is up.
    """
    censor, stop = Censor(key), Event()

    def next_piece(pieces: "queue.SimpleQueue[Any]") -> Any:
        while not turn.is_over(seconds):
            with contextlib.suppress(queue.Empty):
                return pieces.get(timeout=_POLL_SECONDS)
        raise Forfeit(f"{service.url} timed out: no move within {seconds:g} seconds")

    with contextlib.ExitStack() as stack:
        client = stack.enter_context(_client(service, key, seconds))
        stack.callback(stop.set)
        retries = RetryPolicy(service)
        while True:
            pieces, answer, length = _stream(client, service, prompt, options, stop), "", 0
            while isinstance(piece := next_piece(pieces), tuple):
                reasoning, text = piece
                gap = "\n\n" if text and length and not answer else ""
                turn.narrate(censor.mask_piece(reasoning + gap + text))
                answer += text
                length += len(reasoning) + len(text)
                if length > MAX_CHARACTERS:
                    raise Forfeit(f"its answer passed {MAX_CHARACTERS:,} characters")
            if piece is None:
                turn.narrate(censor.mask_last_piece())
                return censor.mask(answer)
            if isinstance(piece, NoAnswer):
                raise NoAnswer(censor.mask_error(piece))
            wait = retries.retry_delay(piece)
            if wait is None or wait >= turn.seconds_left(seconds):
                break
            turn.narrate(f"[The service is busy. Trying again in {wait:.3g} s.]\n")
            if turn.abandoned.wait(wait):
                break
    raise Forfeit(describe_error(piece, service, censor))
