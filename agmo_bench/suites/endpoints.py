"""A model in place of a command: its settings, and its key."""

import json
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from agmo_bench.errors import BenchError, NoteError, WrongUsage
from agmo_bench.masking import Secrets
from agmo_bench.suites.fields import Field, typed_field
from agmo_bench.suites.model import Endpoint
from agmo_bench.vault.files import read_text

_SAMPLING = ("temperature", "max_tokens", "max_completion_tokens", "seed")
_KEYS = ("url", "model", "system", "system_file", "prompt", "key_env", *_SAMPLING, "options")
_OUR_OWN = ("model", "messages", "stream", "n")
_TYPED = re.compile(rf"""\s*\{{\s*["']?(?:{"|".join(_KEYS)})["']?\s*:""")
_EXAMPLE = "{url: http://localhost:8080/v1, model: NAME}"


def read_endpoint(field: Field, folder: Path) -> Endpoint:
    """Files are found from `folder`."""
    parts = {name: part for name, part in field.settings(_KEYS).items() if not part.is_empty}
    if "url" not in parts or "model" not in parts:
        raise field.fault(
            f"{field.name} must be a command, or a model with a url and a name: {_EXAMPLE}."
        )
    prompt = parts["prompt"].text() if "prompt" in parts else "{prompt}"
    if "{prompt}" not in prompt:
        raise parts["prompt"].fault(
            "this prompt lacks {prompt}, so the model would never see its task. Add it."
        )
    system = [parts["system"].text()] if "system" in parts else []
    system += (
        [_file_text(item, folder) for item in parts["system_file"].items()]
        if "system_file" in parts
        else []
    )
    key_env = parts["key_env"].text() if "key_env" in parts else None
    if key_env and not re.fullmatch(r"[A-Za-z_]\w*", key_env):
        raise parts["key_env"].fault(
            "key_env is the name of a variable, such as MY_KEY: no $, and never the key."
        )
    return Endpoint(
        _url(parts["url"]),
        parts["model"].text(),
        "\n\n".join(system),
        prompt,
        key_env,
        _options(parts),
    )


def _url(field: Field) -> str:
    try:
        url = urlsplit(field.text().strip())
        is_address = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise field.fault("url must be an address such as http://localhost:8080/v1.")
    if url.username or url.password:
        raise field.fault(
            "url holds a password, which would be stored. "
            "Put the key in a variable, and give key_env."
        )
    return url._replace(
        path=url.path.rstrip("/").removesuffix("/chat/completions"), fragment=""
    ).geturl()


def _file_text(field: Field, folder: Path) -> str:
    path = folder / field.text().removeprefix("{suite}/")
    if not path.is_file():
        raise field.fault(f"there is no file {path}. Give its path from the suite's folder.")
    if not (text := read_text(path).strip()):
        raise field.fault(f"{path} is empty. Write the system prompt in it.")
    return text


def _options(parts: dict[str, Field]) -> dict[str, object]:
    """Read a model's further options.

    They go into the request as they are, since each server knows others.
    """
    options: dict[str, object] = {}
    for key, value in parts["options"].entries() if "options" in parts else ():
        if key.text() in _OUR_OWN:
            raise key.fault(f"{key.text()} cannot be set among the options. Delete it.")
        options[key.text()] = json.loads(json.dumps(value.data(), default=str))
    numbers = {name: parts[name].number() for name in _SAMPLING if name in parts}
    return options | {
        name: int(value) if value.is_integer() else value for name, value in numbers.items()
    }


def command_or_endpoint(text: str, folder: Path) -> str | Endpoint:
    """Read a variant that was typed as a flag.

    On the command line, a model is typed as it would be in suite.md.
    """
    if not _TYPED.match(text):
        return text
    try:
        return read_endpoint(typed_field(text, folder), folder)
    except yaml.YAMLError:
        raise WrongUsage(
            f"The model's settings are not valid YAML. Type them as '{_EXAMPLE}'."
        ) from None
    except NoteError as error:
        raise WrongUsage(f"In the model's settings, {error.problem}") from None


def key_of(endpoint: Endpoint, secrets: Secrets) -> str | None:
    """Read an endpoint's key.

    Only the variable that the suite names is read. Its value is masked from now on.
    """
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
            "Set it anew."
        )
    secrets.add(key)
    return key
