"""One request to an OpenAI-style chat endpoint. It ends as a command does, with a transcript or a
failure.

urllib3 retries and heeds Retry-After. Of the environment, only the proxy variables are read.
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
from agmo_bench.suites.transcripts.chat import REPLY
from agmo_bench.suites.transcripts.model import TranscriptEvent
from agmo_bench.system.process import FinishedProcess

_TICK = 0.1
_CONNECT_SECONDS = 15
_LONGEST_MESSAGE = 300


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Model servers also send fractions of a second."""
        with suppress(ValueError):
            return max(0.0, float(retry_after))
        with suppress(urllib3.exceptions.InvalidHeader):
            return super().parse_retry_after(retry_after)
        return 0


_RETRY = _Retry(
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
_THIS_MACHINE = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1")
_ADVICE = {
    401: "check the key that key_env names",
    403: "check the key that key_env names",
    404: "check the model's name, and the url, which mostly ends in /v1",
    429: "try fewer --jobs",
}


def chat(
    endpoint: Endpoint,
    key: str | None,
    messages: Sequence[str],
    timeout: float,
    on_tick: Callable[[float], None] | None = None,
) -> FinishedProcess:
    """Send the user's messages with the replies between them.

    `timeout` covers the retries too. Whatever `on_tick` raises gives the request up.
    """
    started = time.monotonic()
    request = _request(endpoint, messages)
    try:
        response = _response(endpoint, key, request, timeout, on_tick)
        if response and _wants_the_newer_limit(response) and "max_tokens" in request:
            request["max_completion_tokens"] = request.pop("max_tokens")
            response = _response(endpoint, key, request, timeout, on_tick)
    except (urllib3.exceptions.HTTPError, OSError) as error:
        finished = _failed(
            f"got no reply from {endpoint}", str(getattr(error, "reason", None) or error), key
        )
    else:
        if response is None:
            problem = f"timed out after {timeout:g} s; raise --timeout if it needs longer"
            finished = FinishedProcess(b"", b"", problem, timed_out=True)
        else:
            finished = _read(response, key)
    return finished._replace(wall_ns=round((time.monotonic() - started) * 1e9))


def _request(endpoint: Endpoint, messages: Sequence[str]) -> dict[str, object]:
    first = endpoint.prompt.replace("{prompt}", messages[0].rstrip("\n"))
    turns = [("system", endpoint.system)] if endpoint.system else []
    turns += zip(cycle(("user", "assistant")), [first, *messages[1:]], strict=False)
    sent = [{"role": role, "content": text} for role, text in turns]
    return {**endpoint.options, "model": endpoint.model, "messages": sent}


def _wants_the_newer_limit(response: urllib3.BaseHTTPResponse) -> bool:
    """Reasoning models refuse `max_tokens`, and name what they take instead."""
    return response.status == 400 and b"max_completion_tokens" in response.data


def _connection(url: str) -> urllib3.HTTPConnectionPool:
    """Connect through the proxy that the environment names, but never to this machine."""
    address = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or _THIS_MACHINE.fullmatch(address.hostname or "") or proxy_bypass(address.netloc):
        return urllib3.connection_from_url(url)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers).connection_from_url(url)


def _response(
    endpoint: Endpoint,
    key: str | None,
    request: dict[str, object],
    timeout: float,
    on_tick: Callable[[float], None] | None,
) -> urllib3.BaseHTTPResponse | None:
    """Send a request, and give None once the time is up.

    A thread waits on the socket, so that Ctrl-C need not.
    """
    headers = {"Content-Type": "application/json"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    pool = _connection(endpoint.url)
    url = urlsplit(endpoint.url)
    url = url._replace(path=f"{url.path}/chat/completions")
    if not pool.proxy or url.scheme == "https":  # a proxy for plain HTTP needs the whole address
        url = url._replace(scheme="", netloc="")
    limits = urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout + 1)
    future: Future[urllib3.BaseHTTPResponse] = Future()

    def post() -> None:
        try:
            response = pool.urlopen(
                "POST",
                url.geturl(),
                json.dumps(request),
                headers,
                _RETRY,
                redirect=False,  # it could take the prompt to a place that the suite never named
                assert_same_host=False,
                timeout=limits,
            )
            future.set_result(response)
        except Exception as error:
            future.set_exception(error)

    started = time.monotonic()
    with pool:  # once it is closed, no retry is sent
        threading.Thread(target=post, daemon=True).start()
        while not wait([future], _TICK).done:
            if (elapsed := time.monotonic() - started) >= timeout:
                return None
            if on_tick:
                on_tick(elapsed)
    return future.result()


def _read(response: urllib3.BaseHTTPResponse, key: str | None) -> FinishedProcess:
    text = response.data.decode(errors="replace")
    reply = TranscriptEvent(None)
    with suppress(ValueError, RecursionError):
        reply = TranscriptEvent(json.loads(text))
    if response.status == 200 and reply.each("choices"):
        event = json.dumps({"type": REPLY, "reply": reply.fields}, ensure_ascii=False)
        return FinishedProcess(event.encode(errors="replace"), b"")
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


def _failed(failure: str, message: str, key: str | None) -> FinishedProcess:
    """Servers quote a key that they refuse.

    It goes before the cut, which could leave half of it.
    """
    line = " ".join((message.replace(key, MASK) if key else message).split())
    return FinishedProcess(b"", line[:_LONGEST_MESSAGE].encode(errors="replace"), failure)
