"""The addresses of language-model services, and which API key may be sent to each."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.config.values import canonical_name

OWN_ADDRESS, OWN_KEY = "GP_SNAKE_LLM_URL", "GP_SNAKE_LLM_KEY"


class Service(NamedTuple):
    title: str
    url: str
    model: str
    variable: str | None  # the environment variable with the key for exactly this address
    # Fields added to each request. They set no temperature, since some models allow only their own.
    extra: Mapping[str, Any]


# A Qwen key works only in the region where it was made.
QWEN_REGIONS = {
    region: f"https://{host}.aliyuncs.com/compatible-mode/v1"
    for region, host in {
        "beijing": "dashscope",
        "singapore": "dashscope-intl",
        "virginia": "dashscope-us",
        "hong-kong": "cn-hongkong.dashscope",
    }.items()
}
_QWEN_WORKSPACE = re.compile(r"https://[\w-]+\.[\w-]+\.maas\.aliyuncs\.com/compatible-mode/v1")
_QWEN = QWEN_REGIONS["beijing"], "qwen-plus", "DASHSCOPE_API_KEY"
_THINKING = {"thinking": {"type": "enabled"}}
PRESETS = {
    "qwen-thinking": Service("Qwen thinking", *_QWEN, {"enable_thinking": True}),
    "qwen-instruct": Service("Qwen instruct", *_QWEN, {"enable_thinking": False}),
    "deepseek": Service(
        "DeepSeek", "https://api.deepseek.com", "deepseek-flash", "DEEPSEEK_API_KEY", _THINKING
    ),
    "kimi": Service(
        "Kimi", "https://api.moonshot.ai/v1", "kimi-k2.6", "MOONSHOT_API_KEY", _THINKING
    ),
    "custom": Service("Other model", "", "", None, {}),
}


def is_qwen(url: str) -> bool:
    return url in QWEN_REGIONS.values() or bool(_QWEN_WORKSPACE.fullmatch(url))


def hosted_variable(url: str) -> str | None:
    """Return the name of the environment variable for the key of a preset's address, or None."""
    url = QWEN_REGIONS["beijing"] if is_qwen(url) else url
    return next((each.variable for each in PRESETS.values() if url and each.url == url), None)


def read_address(text: str) -> str:
    """Check an address and return its canonical form, under which its key is stored.

    Errors never quote the address, since it may hold a secret.
    """
    text = text.strip()
    try:
        parts = urlsplit(text)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or not re.fullmatch(r"[!-~]{1,500}", text) or "\\" in text:
        raise InputError(
            "An address looks like https://example.org/v1 or http://localhost:8000/v1."
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("An address may hold no password or query. Give the key on its own.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def read_key(text: str) -> str:
    """Check a pasted key, and return it without surrounding spaces, quotes or "Bearer "."""
    key = text.strip().strip("'\"").removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]{0,1000}", key):
        raise InputError("A key is one word of at most 1,000 ASCII characters. Copy it again.")
    return key


def _from_environment(variable: str, read: Callable[[str], str]) -> str:
    try:
        return read(text) if (text := os.environ.get(variable)) else ""
    except InputError as error:
        raise InputError(f"{variable} cannot be used. {error}") from None


def own_address() -> str:
    """Return the address in GP_SNAKE_LLM_URL, or "" if that variable is not set."""
    return _from_environment(OWN_ADDRESS, read_address)


def service_for(
    preset: str, url: str | None, model: str | None, region: str | None = None
) -> Service:
    if not (service := PRESETS.get(preset.lower().replace("_", "-"))):
        raise InputError(f"llm has no preset {quoted(preset)}. {suggestion(preset, PRESETS)}")
    if region is not None:
        if url or not is_qwen(service.url):
            raise InputError("llm: region needs a qwen preset, and cannot be combined with url.")
        if not (url := QWEN_REGIONS.get(canonical_name(region))):
            raise InputError(
                f"llm has no region {quoted(region)}. {suggestion(region, QWEN_REGIONS)}"
            )
    url, model = url or service.url or own_address(), model or service.model
    if not url or not model:
        raise InputError(
            "llm needs a preset, as in llm:preset=deepseek, or an address and a model, as in "
            "llm:url=http://localhost:8000/v1,model=NAME."
        )
    return service._replace(url=read_address(url), model=model)


def key_for(url: str, stored: Mapping[str, str]) -> str:
    """Return the key for this address, or "". A stored key comes before the environment's."""
    variable = hosted_variable(url) or (OWN_KEY if own_address() == url else None)
    return read_key(stored.get(url, "")) or (
        _from_environment(variable, read_key) if variable else ""
    )
