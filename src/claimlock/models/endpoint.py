"""Completions from an OpenAI-compatible server, such as Ollama, vLLM or llama.cpp."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any

import openai

from claimlock.errors import InputError
from claimlock.models.completion import Completion, Decoding
from claimlock.models.served import Endpoint, Served

#: After this many failures in a row the server is taken to be down, and the rest are not sent.
_GIVE_UP_AFTER = 12


@dataclass(frozen=True)
class Failure:
    """A request that got no answer. It says nothing about the model."""

    cause: str
    #: The server refused this one prompt, as too long perhaps, and may take the others.
    refused: bool = False


def api_key(endpoint: Endpoint) -> str:
    if endpoint.api_key_env is None:
        return "none"  # or else the client would send OPENAI_API_KEY to this server
    if not (key := os.environ.get(endpoint.api_key_env)):
        raise InputError(f"Set {endpoint.api_key_env} to the key for {endpoint.url}.")
    return key


def complete_all(
    server: Served, requests: Sequence[tuple[str, Decoding]]
) -> Iterator[tuple[int, Completion | Failure]]:
    """Each request's index and result, as they arrive. The client retries, with backoff."""
    failures = 0

    def send(prompt: str, decoding: Decoding) -> Completion | Failure:
        nonlocal failures
        if failures >= _GIVE_UP_AFTER:
            return Failure(f"not sent, after {_GIVE_UP_AFTER} failures in a row")
        result = _complete(client, server, prompt, decoding)
        failures = failures + 1 if isinstance(result, Failure) and not result.refused else 0
        return result

    client = openai.OpenAI(
        base_url=server.url,
        api_key=api_key(server),
        max_retries=server.retries,
        timeout=server.timeout_seconds,
        default_headers=_headers(server),
    )
    with client, ThreadPoolExecutor(server.concurrency) as pool:
        sent = {pool.submit(send, *request): index for index, request in enumerate(requests)}
        try:
            for future in as_completed(sent):
                yield sent[future], future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _headers(server: Served) -> dict[str, Any]:
    """The client adds headers from OPENAI_* variables, which were meant for another server."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = [
        "OpenAI-Organization",
        "OpenAI-Project",
        *(h.partition(":")[0].strip() for h in custom),
    ]
    omitted = {name: openai.omit for name in names if name.lower() not in ("", "authorization")}
    return omitted | {"Authorization": f"Bearer {api_key(server)}"}


def _complete(
    client: openai.OpenAI, server: Served, prompt: str, decoding: Decoding
) -> Completion | Failure:
    # Servers differ in their defaults, so every setting is sent.
    settings: dict[str, Any] = {
        "model": server.model,
        "max_tokens": decoding.max_tokens,
        "temperature": 0,
        "top_p": 1,
        "seed": server.seed,
    } | ({"stop": list(decoding.stop)} if decoding.stop else {})
    path = "/chat/completions" if decoding.chat else "/completions"
    asked = {"messages": decoding.messages(prompt)} if decoding.chat else {"prompt": prompt}
    try:
        reply: Any = client.post(path, body=settings | asked, cast_to=object)
        choice = reply["choices"][0]
        text = choice["message"].get("content") if decoding.chat else choice["text"]
        reason = choice.get("finish_reason")
    except openai.APIError as error:
        return Failure(error.message[:200], refused=isinstance(error, openai.BadRequestError))
    except AttributeError, LookupError, TypeError, ValueError:
        return Failure("the reply is not a completion")

    # A model that thinks up to its cap has no content yet, which is a truncation.
    text = "" if text is None and reason == "length" else text
    if not isinstance(text, str) or reason in ("abort", "error", "content_filter"):
        return Failure(f"the reply holds no answer (finish_reason: {reason})")
    answer = decoding.before_stop(text)
    return Completion(answer, truncated=reason == "length" and answer == text)
