"""One request to an OpenAI-style chat endpoint. It ends as a command does, with a transcript or a failure.

urllib3 retries and heeds Retry-After, and takes no key, proxy or address from the environment.
"""

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from urllib.parse import urlsplit

import urllib3

from agmo_bench.masking import MASK
from agmo_bench.suites.model import Endpoint
from agmo_bench.suites.transcripts.chat import REPLY
from agmo_bench.suites.transcripts.model import Event
from agmo_bench.system.process import Finished

_TICK, _CONNECT_SECONDS, _LONGEST_MESSAGE = 0.1, 15, 300
_RETRY = urllib3.Retry(
    total=5,
    connect=1,  # a server that is not there must not cost a long wait in each of a thousand trials
    read=2,
    other=0,
    allowed_methods=["POST"],
    status_forcelist=[408, 429, 500, 502, 503, 504, 529],
    backoff_factor=0.5,
    backoff_jitter=0.25,
    raise_on_status=False,
)
_ADVICE = {
    401: "check the key that key_env names",
    403: "check the key that key_env names",
    404: "check the model's name, and the url, which mostly ends in /v1",
    429: "try fewer --jobs",
}


def chat(
    endpoint: Endpoint,
    key: str | None,
    text: str,
    timeout: float,
    on_tick: Callable[[float], None] | None = None,
) -> Finished:
    """`timeout` covers the retries too. Whatever `on_tick` raises gives the request up."""
    started = time.monotonic()
    try:
        response = _response(endpoint, key, text, timeout, on_tick)
    except (urllib3.exceptions.HTTPError, OSError) as error:
        finished = _failed(
            f"got no reply from {endpoint}", str(getattr(error, "reason", None) or error), key
        )
    else:
        if response is None:
            problem = f"timed out after {timeout:g} s; raise --timeout if it needs longer"
            finished = Finished(b"", b"", problem, timed_out=True)
        else:
            finished = _read(response, key)
    return finished._replace(wall_ns=round((time.monotonic() - started) * 1e9))


def _response(
    endpoint: Endpoint,
    key: str | None,
    text: str,
    timeout: float,
    on_tick: Callable[[float], None] | None,
) -> urllib3.BaseHTTPResponse | None:
    """None once the time is up. A thread of its own waits on the socket, so that Ctrl-C need not."""
    system = [{"role": "system", "content": endpoint.system}] if endpoint.system else []
    user = {"role": "user", "content": endpoint.prompt.replace("{prompt}", text.rstrip("\n"))}
    body = json.dumps({**endpoint.options, "model": endpoint.model, "messages": [*system, user]})
    headers = {"Content-Type": "application/json"} | (
        {"Authorization": f"Bearer {key}"} if key else {}
    )
    url = urlsplit(endpoint.url)
    path = f"{url.path}/chat/completions" + (f"?{url.query}" if url.query else "")
    limits = urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout + 1)
    future: Future[urllib3.BaseHTTPResponse] = Future()

    def post() -> None:
        try:
            # A redirect could take the prompt to a place that the suite never named.
            future.set_result(
                pool.urlopen("POST", path, body, headers, _RETRY, redirect=False, timeout=limits)
            )
        except Exception as error:
            future.set_exception(error)

    started = time.monotonic()
    with urllib3.connection_from_url(endpoint.url) as pool:  # once it is closed, no retry is sent
        threading.Thread(target=post, daemon=True).start()
        while not wait([future], _TICK).done:
            if (elapsed := time.monotonic() - started) >= timeout:
                return None
            if on_tick:
                on_tick(elapsed)
    return future.result()


def _read(response: urllib3.BaseHTTPResponse, key: str | None) -> Finished:
    text, reply = response.data.decode(errors="replace"), Event(None)
    with suppress(ValueError, RecursionError):
        reply = Event(json.loads(text))
    if response.status == 200 and reply.each("choices"):
        event = json.dumps({"type": REPLY, "reply": reply.fields}, ensure_ascii=False)
        return Finished(event.encode(errors="replace"), b"")
    message = reply["error"].text("message") or reply.text("error") or text
    if response.status == 200:
        return _failed("got a reply that is no chat completion", message, key)
    if moved := response.get_redirect_location():
        return _failed(
            f"got HTTP {response.status}",
            f"it points to {moved}. If that is right, make it the url",
            key,
        )
    advice = f" ({_ADVICE[response.status]})" if response.status in _ADVICE else ""
    return _failed(f"got HTTP {response.status}{advice}", message, key)


def _failed(failure: str, message: str, key: str | None) -> Finished:
    """Servers quote a key that they refuse. It goes before the cut, which could leave half of it."""
    line = " ".join((message.replace(key, MASK) if key else message).split())
    return Finished(b"", line[:_LONGEST_MESSAGE].encode(errors="replace"), failure)
