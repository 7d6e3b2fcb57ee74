"""Make one request to an OpenAI-style chat endpoint.

The result looks like a command's: a transcript on stdout, or a failure. urllib3 does the retries
and obeys Retry-After. The only environment variables that are read here are those for proxies.
"""

import json
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from itertools import cycle
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from agmo_bench.masking import MASK
from agmo_bench.suites.model import Endpoint
from agmo_bench.suites.transcripts.chat import REPLY_EVENT
from agmo_bench.suites.transcripts.model import TranscriptEvent
from agmo_bench.system.process import FinishedProcess

_TICK_SECONDS = 0.1
_CONNECT_SECONDS = 15
_MAX_MESSAGE_LENGTH = 300
_LOOPBACK_HOST = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1")
_ADVICE_BY_STATUS = {
    401: "check the key that key_env names",
    403: "check the key that key_env names",
    404: "check the model's name, and the url, which usually ends in /v1",
    429: "try fewer --jobs",
}


class _LenientRetry(urllib3.Retry):
    """A retry policy that accepts any Retry-After header."""

    def parse_retry_after(self, retry_after: str) -> float:
        """Return the seconds to wait. Model servers also send fractions of a second."""
        with suppress(ValueError):
            return max(0.0, float(retry_after))
        with suppress(urllib3.exceptions.InvalidHeader):
            return super().parse_retry_after(retry_after)
        return 0


_RETRY = _LenientRetry(
    total=5,
    connect=1,  # a server that is down must not cost a long wait in each of a thousand trials
    read=2,
    other=0,
    allowed_methods=["POST"],
    status_forcelist=[408, 429, 500, 502, 503, 504, 529],
    backoff_factor=0.5,
    backoff_jitter=0.25,
    raise_on_status=False,
)


def chat(
    endpoint: Endpoint,
    key: str | None,
    messages: Sequence[str],
    timeout: float,
    on_tick: Callable[[float], None] | None = None,
) -> FinishedProcess:
    """Send the user's messages, with the model's earlier replies between them.

    `timeout` includes the retries. An exception from `on_tick` abandons the request.
    """
    started = time.monotonic()
    body = _request_body(endpoint, messages)
    try:
        response = _post(endpoint, key, body, timeout, on_tick)
        if response and _refuses_max_tokens(response) and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
            response = _post(endpoint, key, body, timeout, on_tick)
    except (urllib3.exceptions.HTTPError, OSError) as error:
        reason = getattr(error, "reason", None) or error
        finished = _failure(f"got no reply from {endpoint}", str(reason), key)
    else:
        if response is None:
            problem = f"timed out after {timeout:g} s; raise --timeout if it needs longer"
            finished = FinishedProcess(b"", b"", problem, timed_out=True)
        else:
            finished = _read_response(response, key)
    return finished._replace(wall_ns=round((time.monotonic() - started) * 1e9))


def _request_body(endpoint: Endpoint, messages: Sequence[str]) -> dict[str, object]:
    first = endpoint.prompt.replace("{prompt}", messages[0].rstrip("\n"))
    turns = []
    if endpoint.system:
        turns.append({"role": "system", "content": endpoint.system})
    roles = cycle(("user", "assistant"))
    for text in (first, *messages[1:]):
        turns.append({"role": next(roles), "content": text})
    return {**endpoint.options, "model": endpoint.model, "messages": turns}


def _refuses_max_tokens(response: urllib3.BaseHTTPResponse) -> bool:
    """Return whether the model wants `max_completion_tokens` instead, as reasoning models do."""
    return response.status == 400 and b"max_completion_tokens" in response.data


def _connection_pool(url: str) -> urllib3.HTTPConnectionPool:
    """Connect through the proxy that the environment names, unless the server is local."""
    address = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    is_local = _LOOPBACK_HOST.fullmatch(address.hostname or "")
    if not proxy or is_local or proxy_bypass(address.netloc):
        return urllib3.connection_from_url(url)

    if "://" not in proxy:
        proxy = f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login) if login else None)
    return urllib3.ProxyManager(proxy, proxy_headers=headers).connection_from_url(url)


def _post(
    endpoint: Endpoint,
    key: str | None,
    body: dict[str, object],
    timeout: float,
    on_tick: Callable[[float], None] | None,
) -> urllib3.BaseHTTPResponse | None:
    """Send a request and return the response, or None once the time is up.

    Another thread waits on the socket, so that Ctrl-C takes effect at once.
    """
    headers = {"Content-Type": "application/json"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    pool = _connection_pool(endpoint.url)
    url = urlsplit(endpoint.url)
    url = url._replace(path=f"{url.path}/chat/completions")
    if not pool.proxy or url.scheme == "https":  # only a proxy for plain HTTP needs the whole URL
        url = url._replace(scheme="", netloc="")
    future: Future[urllib3.BaseHTTPResponse] = Future()

    def request() -> None:
        try:
            response = pool.urlopen(
                "POST",
                url.geturl(),
                json.dumps(body),
                headers,
                _RETRY,
                redirect=False,  # it could take the prompt to a place that the suite never named
                assert_same_host=False,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout + 1),
            )
            future.set_result(response)
        except Exception as error:
            future.set_exception(error)

    started = time.monotonic()
    with pool:  # closing the pool stops the retries
        threading.Thread(target=request, daemon=True).start()
        while not wait([future], _TICK_SECONDS).done:
            elapsed = time.monotonic() - started
            if elapsed >= timeout:
                return None
            if on_tick:
                on_tick(elapsed)
    return future.result()


def _read_response(response: urllib3.BaseHTTPResponse, key: str | None) -> FinishedProcess:
    text = response.data.decode(errors="replace")
    try:
        reply = TranscriptEvent(json.loads(text))
    except (ValueError, RecursionError):
        reply = TranscriptEvent(None)
    if response.status == 200 and reply.children("choices"):
        event = json.dumps({"type": REPLY_EVENT, "reply": reply.fields}, ensure_ascii=False)
        return FinishedProcess(event.encode(errors="replace"), b"")

    message = reply["error"].text("message") or reply.text("error") or text
    if response.status == 200:
        return _failure("got a reply that is not a chat completion", message, key)
    problem = f"got HTTP {response.status}"
    if location := response.get_redirect_location():
        message = f"it points to {location}. If that is right, make it the url"
    elif response.status in _ADVICE_BY_STATUS:
        problem += f" ({_ADVICE_BY_STATUS[response.status]})"
    return _failure(problem, message, key)


def _failure(problem: str, message: str, key: str | None) -> FinishedProcess:
    """Return a failed result, with the server's message as its stderr."""
    # Servers quote a key that they refuse. Mask it first, since the cut could leave half of it.
    if key:
        message = message.replace(key, MASK)
    line = " ".join(message.split())[:_MAX_MESSAGE_LENGTH]
    return FinishedProcess(b"", line.encode(errors="replace"), problem)
