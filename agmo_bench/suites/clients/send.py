"""Send a prompt to a shell command or to a chat endpoint."""

import os
import re
from collections.abc import Callable, Sequence

from agmo_bench.errors import BenchError
from agmo_bench.masking import Secrets
from agmo_bench.suites.model import Endpoint
from agmo_bench.suites.workspace import temporary_folder
from agmo_bench.system.process import Command, FinishedProcess, execute

DEFAULT_TIMEOUT = 900.0  # seconds


def send_to_command(
    command: Command, text: str, secrets: Secrets, on_tick: Callable[[float], None] | None = None
) -> FinishedProcess:
    """Run a command with `text` on its stdin."""
    secrets.learn(command.text)
    with temporary_folder() as folder:
        stdin = folder / "stdin"
        stdin.write_text(text, encoding="utf-8", errors="replace")
        return execute(command._replace(stdin=stdin), on_tick=on_tick, stop_leftovers=True)


def send_to_endpoint(
    endpoint: Endpoint,
    messages: Sequence[str],
    secrets: Secrets,
    timeout: float,
    on_tick: Callable[[float], None] | None = None,
) -> FinishedProcess:
    """Send a conversation to a chat endpoint."""
    from agmo_bench.suites.clients.chat import chat  # urllib3 is slow to import

    return chat(endpoint, read_api_key(endpoint, secrets), messages, timeout, on_tick)


def read_api_key(endpoint: Endpoint, secrets: Secrets) -> str | None:
    """Read an endpoint's key from the variable that the suite names, and add it to `secrets`."""
    secrets.learn(endpoint.url)
    if endpoint.key_env is None:
        return None
    key = os.environ.get(endpoint.key_env, "").strip()
    if not key:
        raise BenchError(
            f"{endpoint.key_env} is not set, and {endpoint} needs it as its key. Nothing was run. "
            "Set it, or delete key_env if the server asks for no key."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise BenchError(
            f"{endpoint.key_env} holds a space, a line break or a character that no key has. "
            "Set it to the key alone."
        )
    secrets.add(key)
    return key
