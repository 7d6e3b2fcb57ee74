"""Read the settings of a model that is used in place of a command."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from agmo_bench.errors import NoteError, WrongUsage
from agmo_bench.suites.fields.field import Field, parse_field, without_empty
from agmo_bench.suites.model import Endpoint
from agmo_bench.vault.files import read_text

_SAMPLING_KEYS = ("temperature", "max_tokens", "max_completion_tokens", "seed")
_KEYS = ("url", "model", "system", "system_file", "prompt", "key_env", *_SAMPLING_KEYS, "options")
_RESERVED_OPTIONS = ("model", "messages", "stream", "n")
_START_OF_SETTINGS = re.compile(rf"""\s*\{{\s*["']?(?:{"|".join(_KEYS)})["']?\s*:""")
_EXAMPLE = "{url: http://localhost:8080/v1, model: NAME}"


def parse_command_or_endpoint(text: str, folder: Path) -> str | Endpoint:
    """Parse a model's settings, typed as in suite.md. Return any other text as a command."""
    if not _START_OF_SETTINGS.match(text):
        return text
    try:
        return read_endpoint(parse_field(text, folder), folder)
    except yaml.YAMLError:
        raise WrongUsage(
            f"The model's settings are not valid YAML. Type them as '{_EXAMPLE}'."
        ) from None
    except NoteError as error:
        raise WrongUsage(f"In the model's settings, {error.problem}") from None


def read_endpoint(field: Field, folder: Path) -> Endpoint:
    """Read a model's settings. The paths in them are relative to `folder`."""
    parts = without_empty(field.settings(_KEYS))
    if "url" not in parts or "model" not in parts:
        raise field.error(
            f"{field.name} must be a command, or a model with a url and a name: {_EXAMPLE}."
        )
    prompt = parts["prompt"].text() if "prompt" in parts else "{prompt}"
    if "{prompt}" not in prompt:
        raise parts["prompt"].error(
            "this prompt lacks {prompt}, so the model would never see its task. Add it."
        )
    system = _read_system_prompt(parts, folder)
    key_env = parts["key_env"].text() if "key_env" in parts else None
    if key_env and not re.fullmatch(r"[A-Za-z_]\w*", key_env):
        raise parts["key_env"].error(
            "key_env is the name of a variable, such as MY_KEY: no $, and never the key."
        )
    return Endpoint(
        url=_read_url(parts["url"]),
        model=parts["model"].text(),
        system=system,
        prompt=prompt,
        key_env=key_env,
        options=_read_options(parts),
    )


def _read_url(field: Field) -> str:
    """Read the base address, without any /chat/completions at its end."""
    try:
        url = urlsplit(field.text().strip())
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise field.error("url must be an address such as http://localhost:8080/v1.")
    if url.username or url.password:
        raise field.error(
            "url holds a password, which would be stored. "
            "Put the key in a variable, and give key_env."
        )
    base_path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url._replace(path=base_path, fragment="").geturl()


def _read_system_prompt(parts: dict[str, Field], folder: Path) -> str:
    """Join `system` and the text of each `system_file`."""
    texts = [parts["system"].text()] if "system" in parts else []
    if "system_file" in parts:
        for item in parts["system_file"].items():
            path = item.existing_file(folder)
            text = read_text(path).strip()
            if not text:
                raise item.error(f"{path} is empty. Write the system prompt in it.")
            texts.append(text)
    return "\n\n".join(texts)


def _read_options(parts: dict[str, Field]) -> dict[str, object]:
    """Read the request's further options. They are sent unchecked, since servers differ in them."""
    options: dict[str, object] = {}
    if "options" in parts:
        for key, value in parts["options"].entries():
            if key.text() in _RESERVED_OPTIONS:
                raise key.error(f"{key.text()} cannot be set among the options. Delete it.")
            # The round trip turns what JSON lacks, such as a YAML date, into text.
            options[key.text()] = json.loads(json.dumps(value.typed(), default=str))
    for name in _SAMPLING_KEYS:
        if name in parts:
            number = parts[name].number()
            options[name] = int(number) if number.is_integer() else number
    return options
